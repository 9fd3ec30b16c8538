-- Who may see which page. Whatever shows pages to a viewer asks may_see(), and nothing else decides.
--
-- The web server calls act_for() each time that it takes a connection. A session that has not
-- called it, such as a bot's or psql's, sees everything.

CREATE FUNCTION restricted_collections() RETURNS text[] STABLE RETURN ARRAY(
    SELECT name FROM collection WHERE groups <> '{}');

-- From now on this session sees what a member of these groups may; for NULL, everything.
CREATE FUNCTION act_for(viewers_groups text[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config('netcopy.denied', coalesce(
                (array_agg(name) FILTER (WHERE NOT groups && viewers_groups))::text, ''), false),
            set_config('netcopy.granted', coalesce(
                array_agg(name) FILTER (WHERE groups && viewers_groups), '{}')::text, false)
    FROM collection WHERE groups <> '{}';
END $$;

-- The restricted collections that the viewer is not admitted to; NULL if there are none.
CREATE FUNCTION denied_collections() RETURNS text[] STABLE RETURN
    nullif(current_setting('netcopy.denied', true), '')::text[];

CREATE FUNCTION granted_collections() RETURNS text[] STABLE RETURN
    nullif(current_setting('netcopy.granted', true), '')::text[];

CREATE FUNCTION sees_everything() RETURNS boolean STABLE RETURN
    coalesce(current_setting('netcopy.denied', true), '') = '';

-- One of a seed's restricted collections is enough to see it. An open one lifts no restriction.
CREATE FUNCTION is_denied(collections text[], denied text[], granted text[]) RETURNS boolean
IMMUTABLE RETURN collections && denied AND NOT collections && granted;

-- The sites that the denied seeds reach.
CREATE FUNCTION denied_sites(denied text[], granted text[])
RETURNS TABLE (site_id bigint, seed_id bigint, is_wide boolean) STABLE BEGIN ATOMIC
    SELECT reached.id, seed.id, is_wide
    FROM seed JOIN page ON page.key = start_key JOIN site ON site.id = page.site_id,
         coalesce(options ->> 'scope' IN ('domain', 'web'), false) is_wide, LATERAL (
        SELECT site.id WHERE NOT is_wide
        UNION ALL SELECT id FROM site other WHERE is_wide AND other.domain = site.domain) reached
    WHERE is_denied(collections, denied, granted);
END;

-- A saved or imported page has no seed, and may have been fetched with any seed's credentials on its
-- site. A page whose seed is gone may have been a restricted one's.
CREATE FUNCTION is_page_denied(of_seed bigint, of_site bigint, denied text[], granted text[])
RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF of_seed IS NULL THEN
        RETURN EXISTS (SELECT FROM denied_sites(denied, granted) WHERE site_id = of_site);
    END IF;
    RETURN coalesce(
        (SELECT is_denied(collections, denied, granted) FROM seed WHERE id = of_seed), true);
END $$;

-- The crawler leaves an asset with the seed that needs it if the one that covers it keeps no assets.
CREATE FUNCTION is_covering_seed_denied(of_url text, of_seed bigint, of_site bigint)
RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT is_denied(collections, denied_collections(), granted_collections())
        FROM seed JOIN page start ON start.key = start_key, LATERAL (
            SELECT CASE WHEN options ->> 'scope' IN ('host', 'domain', 'web') THEN '/'
                        ELSE substring(start_url FROM '//[^/]*([^?#]*/)') END) covered (folder)
        WHERE collections <> '{}' AND start.site_id = of_site
          AND options ->> 'scope' IS DISTINCT FROM 'page'
          AND starts_with(substring(of_url FROM '//[^/]*(.*)'), folder)
        ORDER BY length(folder) DESC, seed.id = of_seed DESC LIMIT 1) IS TRUE;
END $$;

-- An excluded page may have passed from a restricted seed that was removed to a wider one.
CREATE FUNCTION may_see(page page) RETURNS boolean STABLE RETURN
    sees_everything() OR page.cause IS DISTINCT FROM 'removed' AND NOT is_page_denied(
        page.seed_id, page.site_id, denied_collections(), granted_collections())
        AND (page.role <> 'asset'
             OR NOT is_covering_seed_denied(page.url, page.seed_id, page.site_id));

-- An unknown URL may yet turn out to be restricted.
CREATE FUNCTION may_see_url(page_key uuid) RETURNS boolean STABLE RETURN
    sees_everything() OR EXISTS (SELECT FROM page WHERE key = page_key AND may_see(page));

-- Where a page redirects to, next and in the end. A hidden page's URL may tell what it is about.
CREATE FUNCTION redirect_targets(source page) RETURNS SETOF page STABLE BEGIN ATOMIC
    SELECT * FROM page WHERE key = source.redirect_key AND source.state = 'redirect'
    UNION ALL SELECT * FROM final_page(source.redirect_key) WHERE source.state = 'redirect';
END;

CREATE FUNCTION may_see_redirect(source page) RETURNS boolean STABLE RETURN
    sees_everything()
    OR NOT EXISTS (SELECT FROM redirect_targets(source) target WHERE NOT may_see(target));

-- Whether a viewer without any group is denied it.
CREATE FUNCTION is_restricted(page page) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
DECLARE
    restricted constant text[] := restricted_collections();
BEGIN
    RETURN restricted <> '{}' AND is_page_denied(page.seed_id, page.site_id, restricted, '{}');
END $$;

-- How many of each site's stored pages the viewer may not see. The seeds' own counts serve where
-- they can, since this runs with every search.
CREATE FUNCTION hidden_page_counts() RETURNS TABLE (id bigint, hidden bigint)
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_column
BEGIN
    IF sees_everything() THEN RETURN; END IF;
    RETURN QUERY
    WITH denied AS (SELECT * FROM denied_sites(denied_collections(), granted_collections()))
    SELECT site_id, sum(pages)::bigint FROM (
        SELECT site_id, CASE WHEN is_wide THEN 0 ELSE pages END AS pages
        FROM denied JOIN seed ON seed.id = seed_id
        UNION ALL
        SELECT site_id, 1 FROM page
        WHERE state = 'fetched' AND role = 'page' AND (
            seed_id = ANY (ARRAY(SELECT DISTINCT seed_id FROM denied WHERE is_wide))
            OR seed_id IS NULL AND site_id = ANY (ARRAY(SELECT site_id FROM denied)))
    ) counted GROUP BY site_id;
END $$;

CREATE VIEW visible_site AS
SELECT id, name, trapper, pages - coalesce(hidden, 0) AS pages
FROM site LEFT JOIN hidden_page_counts() USING (id) WHERE hidden IS NULL OR pages > hidden;

-- Link text and mined associations leave restricted pages out. After a change of restrictions they
-- may hold those pages' words until the indexer has ranked again, and are not used for the viewer.
CREATE FUNCTION is_ranking_stale() RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN NOT sees_everything() AND EXISTS (SELECT FROM ready_to_rank WHERE for_restrictions);
END $$;

-- name: act_for
-- As the function above.
SELECT act_for(%s::text[])

-- name: sees_everything
-- Likewise.
SELECT sees_everything()
