-- name: resolve_site
-- The sites named as typed or as normalized, the exact match first.
SELECT name FROM visible_site WHERE name IN (%(typed)s, %(normalized)s) AND NOT trapper
ORDER BY name <> %(typed)s

-- name: recent_changes
-- The latest changes on one site or on all. A version appears once the indexer has classified its
-- change. Pages that say noindex are left out.
WITH listed AS NOT MATERIALIZED (
    SELECT page.id, key, page.url, site.name AS site, state, redirect_url, redirected_at,
           coalesce(document.title, nullif(last.title, ''), page.url) AS title
    FROM page JOIN site ON site.id = page.site_id JOIN version last ON last.id = page.version_id
    LEFT JOIN document ON document.page_id = page.id
    WHERE (site.name = %(site)s OR %(site)s::text IS NULL) AND role = 'page' AND NOT noarchive
      AND NOT is_withheld(page, site) AND (verdict = 'indexed' OR page.state <> 'fetched')
      AND may_see(page))
SELECT md5(key::text || extract(epoch FROM fetched_at))::uuid AS id, url, title, site, fetched_at,
       change, redirects_to,
       coalesce((SELECT lines FROM changed_text WHERE version_id = both_kinds.id), '{}') AS lines
FROM (
    (SELECT key, listed.url, listed.title, site, fetched_at, change::text, NULL AS redirects_to,
            version.id
     FROM version JOIN listed ON listed.id = page_id WHERE change <> 'none' AND NOT noarchive
     ORDER BY fetched_at DESC, key LIMIT %(offset)s::integer + %(limit)s)
    UNION ALL
    (SELECT key, url, title, site, redirected_at, 'redirected', redirect_url, NULL
     FROM listed WHERE state = 'redirect' AND redirected_at IS NOT NULL
       AND (SELECT may_see_redirect(page) FROM page WHERE id = listed.id)
     ORDER BY redirected_at DESC, key LIMIT %(offset)s::integer + %(limit)s)) both_kinds
ORDER BY fetched_at DESC, key OFFSET %(offset)s LIMIT %(limit)s
