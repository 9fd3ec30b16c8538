-- The pages that a query finds, with what the search page counts them by.

-- The best by their words, and those that the first page finds in other ways. The settings have the
-- same reasons as those of search().
CREATE FUNCTION facet_values(query text, query_vector real[], most integer)
RETURNS TABLE (cluster_id bigint, site text, filetype text, dated_at timestamptz)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off
SET enable_memoize = off SET work_mem = '32MB' AS $$
#variable_conflict use_column
DECLARE
    parsed parsed_query := parse_query(query);
    meaning bit_planes;
    ids integer[];
BEGIN
    parsed.pinned := pinned_documents(query, parsed);
    parsed.has_vector := query_vector IS NOT NULL;
    IF parsed.by_date THEN
        ids := newest_matches(parsed, most);
    ELSE
        ids := (select_candidates(parsed, parsed.terms, most / 2)).chosen;
    END IF;
    IF cardinality(ids) < most AND parsed.required_bits <> parsed.all_bits AND NOT parsed.by_date THEN
        meaning := query_meaning(parsed, query_vector);
        ids := ids || ARRAY(SELECT id FROM scored_candidates(parsed, meaning, 1));
    END IF;
    RETURN QUERY
    SELECT coalesce(current_id, original_id, page_id), site.name, filetype, dated_at
    FROM document JOIN site ON site.id = site_id WHERE document.id = ANY (ids);
END $$;
