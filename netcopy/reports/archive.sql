-- Whether the operator, an editor or robots.txt wants a page's copies kept from the public. Turning
-- --assets off is no such wish.
CREATE FUNCTION is_withheld(page page, site site) RETURNS boolean IMMUTABLE RETURN
    site.trapper OR page.state = 'excluded' AND (page.cause IN ('removed', 'robots')
        OR page.cause IN ('scope', 'filter') AND page.role <> 'asset');

-- name: page
-- What decides whether a page is shown, and where it leads if it only redirects.
SELECT page.url, page.role, page.version_id, page.fetched_at AS checked_at,
       CASE WHEN page.state = 'redirect' AND may_see_redirect(page) THEN page.redirect_url
       END AS redirects_to,
       site.name AS site, is_withheld(page, site) AS withheld, noarchive,
       coalesce(nullif(document.title, ''), nullif(version.title, ''), page.url) AS title,
       CASE WHEN page.state = 'redirect' THEN page.redirected_at END AS redirected_at,
       (SELECT url FROM final_page(page.key) final
        WHERE page.state = 'redirect' AND may_see(final)) AS target,
       is_restricted(page) AS is_restricted
FROM page JOIN site ON site.id = page.site_id
LEFT JOIN version ON version.id = page.version_id LEFT JOIN document ON document.page_id = page.id
WHERE key = %s AND may_see(page)

-- name: last_capture
-- When the last version of any page was made within a second.
SELECT max(fetched_at) FROM version
WHERE fetched_at BETWEEN date_trunc('second', %(moment)s::timestamptz) AND %(moment)s

-- name: last_new_look
-- When an asset that a page may need last changed, if that was in a crawl after a given time.
SELECT max(version.fetched_at) FROM version JOIN page asset ON asset.id = page_id, page
WHERE change IS NULL AND version.fetched_at > %(after)s AND asset.role = 'asset'
  AND coalesce(due_at, version.fetched_at - %(lag)s) > %(after)s
  AND page.key = %(key)s AND page.state = 'fetched'
  AND (asset.site_id = page.site_id OR asset.seed_id IS NOT DISTINCT FROM page.seed_id)
