CREATE FUNCTION is_being_crawled(of_site bigint) RETURNS boolean STABLE RETURN EXISTS (
    SELECT FROM host JOIN lane ON host_id = host.id WHERE site_id = of_site AND band <> revisit_band());

-- name: templates
-- The stored templates of some sites, each only if it was made from at least so many pages.
SELECT site_id, blocks FROM unnest(%s::bigint[], %s::integer[]) wanted (site_id, enough)
JOIN template USING (site_id) WHERE pages >= enough

-- name: save
-- Stores a site's template. If it has changed, every document must be checked against it again.
INSERT INTO template (site_id, blocks, pages) VALUES (%(site)s, %(blocks)s::integer[], %(pages)s)
ON CONFLICT (site_id) DO UPDATE SET
    blocks = excluded.blocks,
    pages = excluded.pages,
    checked_through =
        CASE WHEN template.blocks = excluded.blocks THEN template.checked_through ELSE 0 END

-- name: outdated_sites
-- Sites whose documents have changed since their template was made. While a site's crawl goes on,
-- it waits until it has doubled, since each change of template has pages indexed again.
SELECT site_id AS site, newest, documents AS pages FROM (
    SELECT site_id, max(id) AS newest, count(*) AS documents FROM document
    WHERE verdict = 'indexed' GROUP BY site_id
) site LEFT JOIN template USING (site_id)
WHERE (newest > coalesce(checked_through, 0) OR documents <> pages) AND (
    %(final)s OR documents >= 2 * coalesce(pages, 0) OR NOT is_being_crawled(site_id))

-- name: next_sample
-- A site with a backlog of new pages, whose stored pages have outgrown its template in the same way,
-- and the pages that its next template will be made from. Pages that wait to be indexed again do not
-- count, or this template and that of `sample` could replace each other for ever.
WITH oldest AS (
    SELECT (SELECT site_id FROM page WHERE page.id = page_id) FROM (
        SELECT page_id FROM ready_to_parse WHERE holder IS NULL ORDER BY id LIMIT 2 * %(pages)s) job
    WHERE (SELECT true FROM document WHERE document.page_id = job.page_id) IS NULL
), due AS (
    SELECT site.id, site.pages FROM template JOIN site ON site.id = site_id
    WHERE site_id = ANY (ARRAY(SELECT site_id FROM oldest GROUP BY 1 HAVING 10 * count(*) >= %(pages)s))
      AND site.pages > greatest(template.pages, %(pages)s)
      AND (site.pages >= 2 * template.pages OR NOT is_being_crawled(site_id))
    LIMIT 1 FOR UPDATE OF template SKIP LOCKED)
UPDATE template SET pages = due.pages FROM due WHERE site_id = due.id
RETURNING site_id AS site, due.pages AS site_pages, ARRAY(
    SELECT id FROM page WHERE page.site_id = due.id AND state = 'fetched' AND role = 'page'
      AND (SELECT verdict = 'indexed' FROM document WHERE page_id = page.id) IS NOT FALSE
    ORDER BY key LIMIT %(pages)s) AS page_ids

-- name: checksums
-- Of those of some pages that are indexed.
SELECT heading, prose, blocks FROM document JOIN signature ON document_id = id
WHERE page_id = ANY (%s::bigint[])

-- name: sample
-- The checksums of some of a site's pages: the same ones, whatever the order of the crawl.
SELECT heading, prose, blocks FROM (
    SELECT document.id FROM document JOIN page ON page.id = page_id
    WHERE document.site_id = %s AND verdict = 'indexed' ORDER BY key LIMIT %s
) chosen JOIN signature ON document_id = id

-- name: requeue_affected
-- Queues the pages whose boilerplate is another under the site's present template.
WITH affected AS (
    INSERT INTO ready_to_parse (page_id)
    SELECT page_id FROM template JOIN document USING (site_id) JOIN signature ON document_id = id
    WHERE site_id = %(site)s AND id > checked_through AND id <= %(newest)s AND (
        NOT template_blocks <@ template.blocks OR signature.blocks && ARRAY(
            SELECT unnest(template.blocks) EXCEPT SELECT unnest(template_blocks)))
    ORDER BY page_id)
UPDATE template SET checked_through = %(newest)s WHERE site_id = %(site)s
