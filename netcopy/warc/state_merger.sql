-- name: create_temp_table
-- Holds the latest state of each page. One from a metadata record has a role, and one that was
-- made of a redirect has none.
DROP TABLE IF EXISTS pg_temp.described;
CREATE TEMPORARY TABLE described (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, key uuid UNIQUE, candidate candidate_url,
    state page_state, as_of timestamptz, role page_role, cause cause, reason text,
    http_status smallint, depth integer, sitemap_priority numeric(5, 4),
    listed_publication timestamptz, fetched_at timestamptz, changed_at timestamptz,
    redirect_url text, redirect_key uuid, redirect_is_permanent boolean, redirected_at timestamptz,
    category text, relevance numeric(9, 8), trapper boolean)

-- name: remember
-- Keeps a batch of states, unless their pages have later ones. A removal has no date of its own, so
-- it counts as later than another state of the same capture.
WITH given AS (
    SELECT DISTINCT ON (key) * FROM jsonb_populate_recordset(NULL::described, %(rows)s::jsonb)
    ORDER BY key, as_of DESC NULLS LAST, role IS NULL, cause IS DISTINCT FROM 'removed')
INSERT INTO described AS known (
    key, candidate, state, as_of, role, cause, reason, http_status, depth, sitemap_priority,
    listed_publication, fetched_at, changed_at, redirect_url, redirect_key, redirect_is_permanent,
    redirected_at, category, relevance, trapper)
SELECT key, candidate, state, as_of, role, cause, reason, http_status, depth, sitemap_priority,
       listed_publication, fetched_at, changed_at, redirect_url, redirect_key,
       redirect_is_permanent, redirected_at, category, relevance, trapper
FROM given
ON CONFLICT (key) DO UPDATE SET (
    state, as_of, role, cause, reason, http_status, depth, sitemap_priority, listed_publication,
    fetched_at, changed_at, redirect_url, redirect_key, redirect_is_permanent, redirected_at,
    category, relevance
) = (
    excluded.state, excluded.as_of, excluded.role, excluded.cause, excluded.reason,
    excluded.http_status, excluded.depth, excluded.sitemap_priority, excluded.listed_publication,
    excluded.fetched_at, excluded.changed_at, excluded.redirect_url, excluded.redirect_key,
    excluded.redirect_is_permanent, excluded.redirected_at, excluded.category, excluded.relevance)
WHERE (coalesce(excluded.as_of, '-infinity'), excluded.role IS NOT NULL,
       excluded.cause IS NOT DISTINCT FROM 'removed')
   >= (coalesce(known.as_of, '-infinity'), known.role IS NOT NULL,
       known.cause IS NOT DISTINCT FROM 'removed')

-- name: upsert_hosts
-- Adds the hosts and sites of a batch.
SELECT upsert_hosts(ARRAY(
    SELECT candidate FROM jsonb_populate_recordset(NULL::described, %(rows)s::jsonb)))

-- name: add_pages
-- Adds the new pages in the file's order, which decides among near-duplicates.
INSERT INTO page (
    key, url, role, site_id, host_id, imported, state, cause, reason, depth, listed_publication,
    links_seen, boost)
SELECT key, (candidate).url, coalesce(role, 'page'), site_id, host.id, true,
       CASE WHEN state = 'excluded' THEN state ELSE 'queued' END,
       CASE WHEN state = 'excluded' THEN cause END, CASE WHEN state = 'excluded' THEN reason END,
       coalesce(depth, 1), listed_publication, 1, 0
FROM jsonb_populate_recordset(NULL::described, %(rows)s::jsonb) WITH ORDINALITY given
JOIN host ON origin = (candidate).origin
WHERE NOT EXISTS (SELECT FROM page WHERE key = given.key)
ORDER BY ordinality
ON CONFLICT DO NOTHING

-- name: new_trappers
-- An origin of each site that is to be marked. One that is crawled here is left to its editors.
SELECT min((candidate).origin)
FROM jsonb_populate_recordset(NULL::described, %(rows)s::jsonb) given
JOIN site ON name = (candidate).site
WHERE given.trapper AND NOT site.trapper AND name <> local_files()
GROUP BY site.id
HAVING NOT EXISTS (SELECT FROM page WHERE site_id = site.id AND seed_id IS NOT NULL)

-- name: last_id
-- Where the states end.
SELECT coalesce(max(id), 0) FROM described

-- name: apply
-- Gives some pages their states, unless they have later captures. A removal holds in any case. A
-- temporary redirect, which may be to a login, does not hide a copy.
WITH due AS MATERIALIZED (
    SELECT page.id AS page_id, page.state AS old_state, version_id, given.*,
           given.state = 'fetched' AND version_id IS NULL AS lacks_copy
    FROM described given JOIN page USING (key)
    WHERE given.id > %(after)s AND given.id <= %(through)s AND imported AND seed_id IS NULL
      AND page.role IN ('page', 'asset')
      AND (given.role IS NOT NULL OR page.state <> 'excluded'
           AND (given.redirect_is_permanent OR version_id IS NULL))
      AND (given.cause = 'removed' OR coalesce(as_of, '-infinity') >= greatest(
           page.fetched_at, page.changed_at, page.redirected_at, '-infinity'))
), updated AS (
    UPDATE page SET
        state = CASE WHEN lacks_copy THEN 'failed' ELSE due.state END,
        cause = due.cause,
        reason = CASE WHEN lacks_copy THEN 'the imported file had no copy of it' ELSE due.reason END,
        http_status = due.http_status,
        role = coalesce(due.role, page.role),
        depth = coalesce(due.depth, page.depth),
        sitemap_priority = coalesce(due.sitemap_priority, page.sitemap_priority),
        listed_publication = coalesce(due.listed_publication, page.listed_publication),
        fetched_at = coalesce(due.fetched_at, page.fetched_at),
        changed_at = coalesce(due.changed_at, page.changed_at),
        redirect_url = due.redirect_url,
        redirect_key = due.redirect_key,
        redirect_is_permanent = due.redirect_is_permanent,
        redirected_at = CASE WHEN due.role IS NULL AND due.redirect_key = page.redirect_key
                             THEN page.redirected_at ELSE due.redirected_at END
    FROM due WHERE page.id = page_id
), classified AS (
    INSERT INTO topic SELECT page_id, version_id, category, relevance, '{}' FROM due
    WHERE num_nonnulls(version_id, category, relevance) = 3
    ON CONFLICT DO NOTHING)
SELECT count(*) FROM due WHERE state = 'redirect' AND old_state <> 'redirect'

-- name: adopt_roles
-- What only ever redirected to an asset is no page.
UPDATE page SET role = 'asset' FROM described given, lock_frontier()
WHERE given.role IS NULL AND page.key = given.key AND page.role = 'page' AND page.state = 'redirect'
  AND imported AND seed_id IS NULL AND version_id IS NULL
  AND (SELECT role FROM final_page(page.key)) = 'asset'
