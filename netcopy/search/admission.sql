-- Which documents a query may show: those that are in search, that the viewer may see, and that pass
-- its filters and phrases.

CREATE FUNCTION chooses_seeds(query parsed_query) RETURNS boolean STABLE RETURN
    query.collections IS NOT NULL OR query.not_collections IS NOT NULL OR NOT sees_everything();

CREATE FUNCTION is_in_collections(collections text[], query parsed_query) RETURNS boolean
IMMUTABLE RETURN
    (collections && query.collections) IS NOT FALSE
    AND (collections && query.also_collections) IS NOT FALSE
    AND (collections && query.not_collections) IS NOT TRUE;

-- Of some documents, in their order, those that are in search and pass the filters and phrases.
-- An old version of versioned docs counts as a duplicate, unless the query names it.
CREATE FUNCTION admitted(ids integer[], query parsed_query)
RETURNS TABLE (id integer, is_duplicate boolean, nth bigint) STABLE BEGIN ATOMIC
    SELECT live.*, nth FROM (
        SELECT * FROM unnest(ids) WITH ORDINALITY AS listed (listed_id, nth)
        WHERE query.phrases = '{}' OR (SELECT matches FROM matches_phrases(listed_id, query.phrases))
        OFFSET 0  -- phrases first, since they turn most away
    ) matching, LATERAL (
        SELECT document.id, CASE WHEN is_named_version(docs_version, query.versions) THEN false
                                 ELSE original_id IS NOT NULL OR (version_rank > 0) IS TRUE END
        FROM document JOIN page ON page.id = page_id JOIN site ON site.id = document.site_id
        WHERE document.id = listed_id AND state = 'fetched' AND NOT trapper AND verdict = 'indexed'
          AND (expires_at <= now()) IS NOT TRUE
          AND (query.languages IS NULL OR language = ANY (query.languages))
          AND (language = ANY (query.not_languages)) IS NOT TRUE
          AND (query.filetypes IS NULL OR filetype = ANY (query.filetypes))
          AND (query.also_filetypes IS NULL OR filetype = ANY (query.also_filetypes))
          AND (filetype = ANY (query.not_filetypes)) IS NOT TRUE
          AND (changed_at < query.after OR changed_at >= query.not_after
               OR dated_at < query.since OR dated_at >= query.before) IS NOT TRUE
          AND (query.sites IS NULL OR is_on_site(url, site.name, query.sites))
          AND (query.also_sites IS NULL OR is_on_site(url, site.name, query.also_sites))
          AND (query.not_sites IS NULL OR NOT is_on_site(url, site.name, query.not_sites))
          AND (query.collections IS NULL AND query.not_collections IS NULL OR is_in_collections(
              coalesce((SELECT collections FROM seed WHERE seed.id = seed_id), '{}'), query))
          AND may_see(page)
        OFFSET 0  -- look them up one by one, in order, so that the caller can stop early
    ) live;
END;

-- The documents of the seeds that a query and its viewer leave, with those that have no seed. NULL
-- if they are half of all, when listing them would cost more than it saves.
CREATE FUNCTION documents_of_seeds(query parsed_query, max_listed integer) RETURNS integer[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    seeds bigint[];
    size bigint;
BEGIN
    SELECT array_agg(id), coalesce(sum(pages), 0) INTO seeds, size FROM seed
    WHERE is_in_collections(collections, query)
      AND is_denied(collections, denied_collections(), granted_collections()) IS NOT TRUE;
    IF size >= max_listed OR size > document_count() / 2 AND query.words <> '{}' THEN
        RETURN NULL;
    END IF;
    RETURN ARRAY(
        SELECT document.id FROM page JOIN document ON page_id = page.id
        WHERE seed_id = ANY (seeds) OR seed_id IS NULL AND query.collections IS NULL
        LIMIT max_listed);
END $$;

-- The documents that a query's filters may allow, if they are few enough to list; else NULL.
CREATE FUNCTION filtered_documents(query parsed_query) RETURNS integer[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    max_listed constant integer := 20000;
    ids integer[];
BEGIN
    IF query.sites IS NOT NULL THEN
        ids := ARRAY(
            SELECT id FROM document WHERE site_id = ANY (site_ids(query.sites)) LIMIT max_listed);
    END IF;
    IF chooses_seeds(query) AND coalesce(cardinality(ids), max_listed) = max_listed THEN
        ids := documents_of_seeds(query, max_listed);
    END IF;
    IF query.languages IS NOT NULL AND coalesce(cardinality(ids), max_listed) = max_listed THEN
        ids := ARRAY(
            SELECT id FROM document WHERE language = ANY (query.languages) LIMIT max_listed);
    END IF;
    IF query.filetypes IS NOT NULL AND coalesce(cardinality(ids), max_listed) = max_listed THEN
        ids := ARRAY(
            SELECT id FROM document WHERE filetype = ANY (query.filetypes) LIMIT max_listed);
    END IF;
    IF coalesce(query.since, query.before) IS NOT NULL
        AND coalesce(cardinality(ids), max_listed) = max_listed
    THEN
        ids := ARRAY(
            SELECT id FROM document WHERE dated_at >= coalesce(query.since, '-infinity')
              AND dated_at < coalesce(query.before, 'infinity') LIMIT max_listed);
    END IF;
    IF coalesce(query.after, query.not_after) IS NOT NULL
        AND coalesce(cardinality(ids), max_listed) = max_listed
    THEN
        ids := ARRAY(
            SELECT id FROM document WHERE version_at >= coalesce(query.after, '-infinity')
              AND version_at < coalesce(query.not_after, 'infinity') LIMIT max_listed);
    END IF;
    RETURN CASE WHEN cardinality(ids) < max_listed THEN ids END;
END $$;

-- For a query of nothing but filters: its pages, by votes.
CREATE FUNCTION list_by_votes(query parsed_query, wanted integer) RETURNS integer[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    most constant integer := 10000 + 3 * wanted;
    ids integer[] := filtered_documents(query);
BEGIN
    IF ids IS NULL THEN
        ids := ARRAY(
            SELECT (SELECT id FROM document WHERE page_id = top.page_id)
            FROM (SELECT page_id FROM inlink_summary ORDER BY votes DESC LIMIT most) top
            UNION  -- the newest may have no votes yet
            (SELECT id FROM document ORDER BY id DESC LIMIT most));
    END IF;
    ids := ARRAY(
        SELECT id FROM unnest(ids) id ORDER BY (
            SELECT votes FROM document JOIN inlink_summary USING (page_id)
            WHERE document.id = id.id) DESC NULLS LAST, id);
    RETURN ARRAY(SELECT id FROM admitted(ids, query) LIMIT 3 * wanted);
END $$;
