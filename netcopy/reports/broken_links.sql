-- Which links are broken, and which could only not be checked.

-- A server that turns a robot away, or is away itself for a while, says nothing of the link.
CREATE FUNCTION link_verdict(
    cause cause, http_status integer, is_unknown_host boolean, failing_for interval)
RETURNS text IMMUTABLE RETURN CASE
    WHEN cause IN ('redirect loop', 'soft 404') OR is_unknown_host
      OR cause = 'status' AND (http_status IN (404, 410) OR http_status BETWEEN 300 AND 399)
      OR failing_for >= '3 days'
         AND (cause = 'unreachable' OR cause = 'status' AND http_status BETWEEN 500 AND 599)
    THEN 'broken' ELSE 'unchecked' END;

-- The words of fetch/dns_cache.py.
CREATE FUNCTION says_no_such_host(reason text) RETURNS boolean
IMMUTABLE RETURN reason LIKE '%the name does not resolve';

-- Whether the crawl leaves a URL alone for a reason that is no bar to asking for it once.
CREATE FUNCTION is_outside_crawl(target uuid) RETURNS boolean STABLE SECURITY DEFINER RETURN
    NOT EXISTS (
        SELECT FROM final_page(target)
        WHERE (seed_id IS NOT NULL OR cause = 'removed') AND (state <> 'excluded' OR cause NOT IN (
            'scope', 'depth', 'limit', 'focus', 'repeating path', 'endless space')));

-- The URLs that the crawl could not get, also by way of redirects.
CREATE VIEW crawl_failure AS
SELECT known.key, known.url, last.http_status::integer, told.reason,
       link_verdict(cause, last.http_status, addresses = '{}' AND says_no_such_host(told.reason),
                    last.failing_until - last.failing_since) AS verdict
FROM (SELECT key, url, state AS first_state, page FROM page) known, LATERAL (
    SELECT (known.page).* WHERE first_state <> 'redirect'
    UNION ALL
    SELECT * FROM final_page(known.key) WHERE first_state = 'redirect'
) last JOIN host ON host.id = last.host_id, coalesce(last.reason, host.trouble) told (reason)
WHERE cause::text IN (  -- as text, since a migration cannot use an enum's value that it has added
    'status', 'unreachable', 'redirect loop', 'soft 404', 'interstitial', 'robots', 'address')
   OR cause IS NULL AND last.state = 'queued' AND paused_until IS NOT NULL AND trouble <> '';

CREATE VIEW link_problem AS
WITH checked AS NOT MATERIALIZED (
    SELECT key, http_status::integer, reason,
           link_verdict(cause, http_status, says_no_such_host(reason), failed_at - failing_since)
               AS verdict
    FROM failed_link
), problem (source_id, target, text, http_status, reason, verdict, kind, is_outside) AS (
    SELECT source_id, url, text, http_status, reason, verdict, 'link', false
    FROM crawl_failure JOIN link ON target_key = key
    UNION ALL
    SELECT source_id, coalesce(known.url, target), text, checked.http_status, checked.reason,
           verdict, 'link', true
    FROM checked JOIN link ON target_key = checked.key LEFT JOIN page known ON known.key = target_key
    WHERE is_outside_crawl(checked.key)
    UNION ALL
    SELECT page.id, target, text, checked.http_status, checked.reason, verdict, 'asset',
           site_in(target) <> site_in(page.url)
    FROM failed_reference JOIN checked ON checked.key = target_key
    JOIN version ON version.id = failed_reference.version_id
    JOIN page ON page.id = version.page_id AND page.version_id = version.id
    WHERE target_version_id IS NULL
    UNION ALL
    SELECT page.id, target, text, NULL, 'the page has no such anchor', 'broken', 'fragment', false
    FROM failed_reference JOIN version ON version.id = failed_reference.version_id
    JOIN page ON page.id = version.page_id AND page.version_id = version.id
    WHERE target_version_id = (
        SELECT version_id FROM final_page(target_key) WHERE state = 'fetched' AND cause IS NULL))
SELECT source.key AS source_key, source.url AS source, site.name AS site, problem.*
FROM problem JOIN page source ON source.id = source_id JOIN site ON site.id = site_id
WHERE source.state = 'fetched';

CREATE VIEW public.broken_links AS
SELECT source.url AS source, failure.url AS target, kind, internal, text, failure.http_status,
       failure.reason
FROM crawl_failure failure JOIN link ON target_key = failure.key
JOIN page source ON source.id = source_id
WHERE source.state = 'fetched' AND verdict = 'broken';

COMMENT ON VIEW public.broken_links IS
    'Links to URLs in scope that are missing or have failed for days, also by way of redirects.';

CREATE VIEW public.link_problems AS
SELECT site, source, target, kind, is_outside AS external, text, http_status, reason, verdict
FROM link_problem;

COMMENT ON VIEW public.link_problems IS
    'What the crawl and `netcopy broken` have found. The kind is link, fragment or asset, and the '
    'verdict is broken or unchecked.';

-- name: find
-- The problems on the pages of one site, or of all.
SELECT source, target, text, http_status, reason FROM link_problem
WHERE (%(site)s::text IS NULL OR site = %(site)s) AND verdict = %(verdict)s
  AND (kind = 'link' OR kind = 'fragment' AND %(fragments)s OR kind = 'asset' AND %(images)s)
  AND (%(external)s OR NOT is_outside)
ORDER BY source, target LIMIT %(limit)s OFFSET %(skip)s
