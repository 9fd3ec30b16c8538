-- name: pages
-- The state of every page and asset, but those that say noarchive.
SELECT page.url, json_strip_nulls(json_build_object(
    'state', state, 'role', role, 'cause', cause, 'reason', reason, 'http_status', http_status,
    'as_of', greatest(page.fetched_at, changed_at, redirected_at,
                      (SELECT max(fetched_at) FROM version WHERE page_id = page.id)),
    'depth', depth, 'sitemap_priority', sitemap_priority, 'listed_publication', listed_publication,
    'fetched_at', page.fetched_at, 'changed_at', changed_at, 'redirect_url', redirect_url,
    'redirect_is_permanent', redirect_is_permanent, 'redirected_at', redirected_at,
    'category', category, 'relevance', relevance, 'trapper', trapper))::text AS state
FROM page JOIN site ON site.id = site_id LEFT JOIN version last ON last.id = page.version_id
LEFT JOIN topic ON topic.version_id = page.version_id
WHERE role IN ('page', 'asset') AND noarchive IS NOT TRUE
ORDER BY page.id

-- name: captures
-- Every version, deletion and redirect, earliest first. A page whose latest version says noarchive
-- withholds its earlier ones too. A redirect of unknown age follows the page's last capture.
WITH known AS NOT MATERIALIZED (
    SELECT page.*, is_withheld(page, site) AS is_withheld, coalesce(noarchive, false) AS noarchive,
           CASE WHEN role = 'page' THEN coalesce(document.title, nullif(last.title, ''), page.url)
           END AS title
    FROM page JOIN site ON site.id = site_id LEFT JOIN version last ON last.id = version_id
    LEFT JOIN document ON document.page_id = page.id)
SELECT version.id, version.url, version.fetched_at AS at, due_at, media_type, NULL AS location,
       CASE WHEN digest IS NULL THEN 410 ELSE 200 END AS status,
       coalesce(digest = lag(digest) OVER (
           PARTITION BY page_id, digest IS NULL ORDER BY version.fetched_at), false) AS repeats,
       EXISTS (SELECT FROM rendering WHERE version_id = version.id) AS is_rendered,
       version.noarchive OR known.noarchive AS noarchive, is_withheld,
       CASE WHEN version.id = version_id THEN known.title END AS title
FROM version JOIN known ON known.id = page_id
UNION ALL
SELECT 0, url, coalesce(redirected_at, fetched_at + interval '1 second', now()), NULL, NULL,
       redirect_url,
       CASE WHEN http_status BETWEEN 301 AND 308 THEN http_status ELSE 301 END, false, false,
       noarchive, is_withheld, NULL
FROM known WHERE state = 'redirect' AND role IN ('page', 'asset')
ORDER BY at, id
