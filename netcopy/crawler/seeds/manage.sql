-- Whether `recrawl` makes a page due. What the operator's own rules, a limit or a trap keep out
-- stays out, unless it is the one page named.
CREATE FUNCTION may_recrawl(page page, site site, is_named boolean) RETURNS boolean STABLE RETURN
    page.role <> 'probe' AND NOT site.trapper AND NOT (page.imported AND page.seed_id IS NULL)
    AND (page.state <> 'excluded' OR page.cause IN ('robots', 'address', 'media type', 'soft 404')
         OR is_named AND page.cause IN ('endless space', 'focus'));

-- Those that `recrawl` takes of all pages, of one, of some seeds' and of a folder's.
CREATE FUNCTION pages_named(
    everything boolean, page_key uuid, seed_ids bigint[], site_name text, folder text)
RETURNS SETOF page STABLE BEGIN ATOMIC
    SELECT page.* FROM page JOIN site ON site.id = site_id
    WHERE may_recrawl(page, site, key = page_key)
      AND (everything OR key = page_key OR seed_id = ANY (seed_ids)
           OR site.name = site_name AND starts_with(substring(url FROM '//[^/]*(.*)'), folder));
END;

-- name: known_seeds
-- The present options of some seeds.
SELECT key, options FROM seed WHERE key = ANY (%s::uuid[])

-- name: unsettle
-- With new credentials a seed's redirects may end elsewhere than at a login page.
UPDATE seed SET settled = false
WHERE key = ANY (%s::uuid[]) AND start_key <> key
  AND NOT EXISTS (SELECT FROM seed_secret WHERE seed_id = id AND headers = %s::jsonb)

-- name: save_seeds
-- Adds seeds, or changes them. Another spelling of the URL starts afresh, and so does a seed that
-- never got anywhere.
INSERT INTO seed (key, url, start_key, start_url, options)
SELECT key, url, key, url, options
FROM jsonb_to_recordset(%s::jsonb) AS given (key uuid, url text, options jsonb)
ON CONFLICT (key) DO UPDATE SET
    url = excluded.url,
    options = excluded.options,
    start_key = CASE WHEN seed.settled AND seed.url = excluded.url
        THEN seed.start_key ELSE seed.key END,
    start_url = CASE WHEN seed.settled AND seed.url = excluded.url
        THEN seed.start_url ELSE excluded.url END,
    settled = seed.settled AND seed.url = excluded.url
RETURNING id, key, settled

-- name: save_secrets
-- Replaces the credentials of some seeds.
INSERT INTO seed_secret SELECT unnest(%s::bigint[]), %s::jsonb, %s::jsonb
ON CONFLICT (seed_id) DO UPDATE SET headers = excluded.headers, login_form = excluded.login_form

-- name: name_sites
-- Marks the sites that seeds start on, which `crawler.max_hosts` never keeps out.
UPDATE site SET named = true WHERE name = ANY (%s::text[]) AND NOT named

-- name: relabel
-- Hands some seeds' hosts to the crawlers with this label.
WITH known AS (
    SELECT site_id FROM page WHERE seed_id = ANY (%(seeds)s::bigint[])
    UNION SELECT site_id FROM seed JOIN page ON page.key = start_key
    WHERE seed.id = ANY (%(seeds)s::bigint[]))
UPDATE host SET label = %(label)s FROM known
WHERE host.site_id = known.site_id AND label <> %(label)s
RETURNING network_id

-- name: reschedule_networks
-- After their hosts have changed label.
SELECT schedule_networks(%s::bigint[])

-- name: retry_starts
-- Seeds' start pages that have no good copy are tried again now, whatever went wrong before.
-- A folder is scanned again in any case.
SELECT recrawl(ARRAY(
    SELECT page.id FROM seed JOIN page ON page.key = start_key
    WHERE seed.id = ANY (%s::bigint[]) AND (state <> 'fetched' OR seed.url ~ '^file:' OR EXISTS (
        SELECT FROM host WHERE id = host_id AND trouble IS NOT NULL AND NOT pause_was_asked))))

-- name: shorten_periods
-- After some seeds were given --every.
SELECT shorten_visit_periods(ARRAY(SELECT id FROM page WHERE seed_id = ANY (%s::bigint[])))

-- name: retry_denied
-- Pages that wanted a login may let us in now.
SELECT make_due(ARRAY(
    SELECT id FROM page
    WHERE seed_id = ANY (%s::bigint[]) AND http_status IN (302, 303, 307, 401, 403)))

-- name: render_anew
-- With or without a browser, a seed's pages say other things than before, and so do its probes.
WITH fresh AS (
    UPDATE page SET family = NULL FROM seed
    WHERE seed.id = seed_id AND seed.key = ANY (%s::uuid[]) AND role IN ('page', 'probe')
      AND (state = 'fetched' OR cause IN ('soft 404', 'endless space', 'rendering'))
    RETURNING page.id)
SELECT make_due(ARRAY(SELECT id FROM fresh))

-- name: reread_listings
-- A site's listings may name pages that a new scope covers.
WITH listing AS (
    UPDATE page SET etag = NULL, last_modified = NULL FROM site
    WHERE site.id = site_id AND name = ANY (%s::text[]) AND role = 'listing' AND state = 'fetched'
    RETURNING page.id)
SELECT make_due(ARRAY(SELECT id FROM listing))

-- name: request_ranking
-- Pages may now be under other selectors, which the indexer checks as it ranks.
INSERT INTO ready_to_rank OVERRIDING USER VALUE SELECT 0 WHERE has_selectors()

-- name: hand_down_collections
-- Seeds that have their collections from these, which are about to go, keep them as their own.
UPDATE seed SET options = options || jsonb_build_object('collections', collections)
WHERE NOT options ? 'collections' AND collections <> '{}' AND collections IN (
    SELECT collections FROM seed WHERE id = ANY (%s::bigint[]) AND options ? 'collections')

-- name: delete_seeds
-- Their pages stay, to be reconciled.
DELETE FROM seed WHERE id = ANY (%s::bigint[])

-- name: former_seed
-- The seed of the page with this key, if one that was removed started there. That seed is gone, or
-- is another that has outlasted the removal. A live seed's redirects have the depth 0 too.
SELECT coalesce(seed_id, 0) FROM page LEFT JOIN seed ON seed.id = seed_id
WHERE page.key = %s AND depth = 0 AND (
    seed.id IS NULL OR EXISTS (SELECT FROM removal WHERE identity = %s AND removed_at > added_at))

-- name: pages_on_sites
-- The pages of some sites, and those of some seeds wherever they are.
SELECT id, url, role, seed_id, depth FROM page
WHERE site_id = ANY (ARRAY(SELECT id FROM site WHERE name = ANY (%s::text[])))
   OR seed_id = ANY (%s::bigint[])

-- name: forget_imports
-- Without the mark, a page needs a seed like any other.
UPDATE page SET imported = false, recovered = false WHERE id = ANY (%s::bigint[]) AND imported

-- name: excluded
-- Those of some pages that are excluded. Another seed may have taken the rest over.
SELECT id FROM page WHERE id = ANY (%s::bigint[]) AND state = 'excluded'

-- name: exclude_assets
-- Removes assets until a page names them again.
-- Reconciling leaves a removed asset without a seed alone.
WITH seedless AS (UPDATE page SET seed_id = NULL WHERE id = ANY (%s::bigint[]) RETURNING id)
SELECT exclude_pages(ARRAY(SELECT id FROM seedless), 'removed', %s)

-- name: note_removal
-- Keeps wider seeds from adopting what was removed.
INSERT INTO removal (identity, whole_folder) VALUES (%s, %s)

-- name: to_recrawl
-- The stored pages that `recrawl` is about to make due.
SELECT id FROM pages_named(%(everything)s, %(key)s, %(seeds)s, %(site)s, %(folder)s)
WHERE state = 'fetched' AND role IN ('page', 'asset')

-- name: recrawl
-- Makes due the pages that the operator named, and some assets.
WITH chosen AS (
    SELECT id, role = 'page' OR key = %(key)s AS counts
    FROM pages_named(%(everything)s, %(key)s, %(seeds)s, %(site)s, %(folder)s)
    UNION ALL
    SELECT page.id, false FROM page JOIN site ON site.id = site_id
    WHERE page.id = ANY (%(assets)s::bigint[]) AND may_recrawl(page, site, false))
SELECT count(*) FILTER (WHERE counts) AS pages, recrawl(coalesce(array_agg(DISTINCT id), '{}'))
FROM chosen

-- name: trust
-- Takes a page that the operator named out of its URL cluster.
UPDATE page SET family = NULL WHERE key = %(key)s

-- name: hurry_404
-- Whoever asks for one page wants to know now, so a 404 is to be confirmed at once.
UPDATE page SET misses = -1 WHERE key = %(key)s AND state = 'fetched' AND misses = 0

-- name: can_recrawl
-- Whether `recrawl` would make the page with this key due.
SELECT EXISTS (
    SELECT FROM page JOIN site ON site.id = site_id WHERE key = %s AND may_recrawl(page, site, true))
