-- name: begin
-- What the pages refer to, and the anchors that they have. A large site has millions of each.
CREATE TEMPORARY TABLE cited (
    version_id bigint, source text, target text, fragment text, text text, target_key uuid);
CREATE TEMPORARY TABLE cited_page (target_key uuid, version_id bigint, url text);
CREATE TEMPORARY TABLE anchor (version_id bigint PRIMARY KEY, names text[])

-- name: end
-- Drops them.
DROP TABLE cited, cited_page, anchor

-- name: pages
-- The stored pages of one site or of all, in the order in which the store reads them fastest.
SELECT version_id, url FROM page JOIN site ON site.id = site_id
WHERE state = 'fetched' AND role = 'page' AND NOT trapper
  AND (%(site)s::text IS NULL OR name = %(site)s)
ORDER BY url

-- name: copy_cited
-- Takes one page's references.
COPY cited FROM STDIN

-- name: add_anchors
-- Takes its anchors.
INSERT INTO anchor VALUES (%s, %s::text[]) ON CONFLICT DO NOTHING

-- name: find_targets
-- The stored pages to which the links with fragments lead.
INSERT INTO cited_page
SELECT target_key, version_id, url
FROM (SELECT DISTINCT target_key FROM cited WHERE fragment IS NOT NULL) wanted,
     final_page(target_key)
WHERE state = 'fetched' AND role = 'page';
ANALYZE cited, cited_page, anchor

-- name: unread_targets
-- Those of them whose anchors are not known.
SELECT DISTINCT version_id, url FROM cited_page
WHERE NOT EXISTS (SELECT FROM anchor WHERE version_id = cited_page.version_id)

-- name: assets
-- Each asset, and whether a page of its own site uses it. Files on disk are not asked for.
SELECT min(target), bool_or(site_in(target) = site_in(source)) FROM cited
WHERE fragment IS NULL AND target LIKE 'http%' GROUP BY target_key

-- name: outside_links
-- Each URL that the pages link to, and that the crawl does not fetch.
SELECT coalesce(known.url, target) FROM (
    SELECT target_key, min(target) AS target
    FROM link JOIN page ON page.id = source_id JOIN site ON site.id = site_id
    WHERE state = 'fetched' AND NOT trapper AND (%(site)s::text IS NULL OR name = %(site)s)
    GROUP BY target_key) linked
LEFT JOIN page known ON key = target_key
WHERE coalesce(known.url, target) LIKE 'http%%' AND is_outside_crawl(target_key)

-- name: record_success
-- Forgets that a URL failed.
DELETE FROM failed_link WHERE key = %s

-- name: record_failure
-- Notes that it did. A try that learned nothing leaves what is known, and any answer but a 5xx
-- starts the days of failing anew.
INSERT INTO failed_link AS known (key, cause, http_status, reason)
VALUES (%(key)s, %(cause)s, %(http_status)s, %(reason)s)
ON CONFLICT (key) DO UPDATE SET
    cause = excluded.cause, http_status = excluded.http_status, reason = excluded.reason,
    failing_since = CASE WHEN known.cause = 'unreachable' OR known.http_status BETWEEN 500 AND 599
                         THEN known.failing_since ELSE now() END,
    failed_at = now()
WHERE excluded.cause <> 'fault' OR known.cause IN ('fault', 'address', 'robots')

-- name: forget_references
-- What earlier runs found on these pages, of the kinds that were checked again.
DELETE FROM failed_reference USING version, page, site
WHERE version.id = failed_reference.version_id AND page.id = page_id AND site.id = site_id
  AND (%(site)s::text IS NULL OR name = %(site)s)
  AND CASE WHEN target_version_id IS NULL THEN %(images)s ELSE %(fragments)s END

-- name: keep_references
-- The assets that failed, and the fragments that their targets lack.
WITH missing AS (
    SELECT cited_page.version_id, fragment
    FROM cited JOIN cited_page USING (target_key) JOIN anchor ON anchor.version_id = cited_page.version_id
    WHERE fragment IS NOT NULL
    EXCEPT
    SELECT version_id, unnest(names) FROM anchor
), failed (version_id, target, target_key, target_version_id, text) AS (
    SELECT cited.version_id, target || '#' || fragment, target_key, missing.version_id, text
    FROM missing JOIN cited_page USING (version_id) JOIN cited USING (target_key, fragment)
    UNION ALL
    SELECT version_id, target, target_key, NULL, text FROM cited JOIN failed_link ON key = target_key
    WHERE fragment IS NULL)
INSERT INTO failed_reference
SELECT DISTINCT ON (version_id, target) failed.* FROM failed JOIN version ON id = version_id
ORDER BY version_id, target, text = '', text
