-- Candidate retrieval from OpenSearch, by way of the client in remote.py.
--
-- OpenSearch may lag, so its answers only name pages. Each is admitted and scored as it is now.

-- False from the first page that is indexed under search.keep_postings = false.
CREATE FUNCTION has_postings() RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT counted_documents = 0 FROM corpus);
END $$;

CREATE FUNCTION has_remote_client() RETURNS boolean STABLE RETURN
    coalesce(current_setting('netcopy.answers', true), '') <> '';

CREATE FUNCTION retrieves_remotely() RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF has_remote_client() AND EXISTS (SELECT FROM opensearch WHERE live_index IS NOT NULL) THEN
        RETURN true;
    END IF;
    RETURN NOT has_postings();
END $$;

-- Whether this statement's result will be thrown away, so that it need not go on.
CREATE FUNCTION awaits_answers() RETURNS boolean STABLE RETURN
    coalesce(current_setting('netcopy.awaits_answers', true), '') <> '';

CREATE FUNCTION remote_site_filters(sites text[]) RETURNS SETOF jsonb STABLE BEGIN ATOMIC
    SELECT jsonb_build_object('field', 'site', 'any_of', site_ids(sites)::text[])
    WHERE sites IS NOT NULL
    UNION ALL
    SELECT jsonb_build_object('field', 'path', 'prefixes', array_agg(path))
    FROM unnest(sites) given, substring(given FROM '^[^/]*(.*)') path HAVING bool_and(path <> '');
END;

-- They let through at least what admitted() does, and spare it most of the rest.
CREATE FUNCTION remote_filters(query parsed_query) RETURNS SETOF jsonb STABLE BEGIN ATOMIC
    SELECT jsonb_build_object('field', field, test, listed) FROM (VALUES
        ('language', 'any_of', query.languages),
        ('language', 'none_of', query.not_languages),
        ('filetype', 'any_of', query.filetypes),
        ('filetype', 'any_of', query.also_filetypes),
        ('filetype', 'none_of', query.not_filetypes),
        ('site', 'none_of', CASE WHEN query.not_sites IS NOT NULL THEN site_ids(ARRAY(
            SELECT given FROM unnest(query.not_sites) given WHERE strpos(given, '/') = 0))::text[] END),
        ('seed', CASE WHEN query.collections IS NULL THEN 'none_of' ELSE 'any_of' END,
         CASE WHEN chooses_seeds(query) THEN ARRAY(
            SELECT id::text FROM seed
            WHERE (query.collections IS NOT NULL) = (is_in_collections(collections, query) AND
                is_denied(collections, denied_collections(), granted_collections()) IS NOT TRUE)
            ORDER BY seed.id) END)
    ) lists (field, test, listed)
    WHERE cardinality(listed) <= 65536  -- index.max_terms_count
    UNION ALL
    SELECT jsonb_build_object(
        'field', field, 'since', extract(epoch FROM since), 'before', extract(epoch FROM before))
    FROM (VALUES ('changed_at', query.after, query.not_after), ('dated_at', query.since, query.before)
    ) ranges (field, since, before) WHERE coalesce(since, before) IS NOT NULL
    UNION ALL SELECT remote_site_filters(query.sites)
    UNION ALL SELECT remote_site_filters(query.also_sites);
END;

-- The answer to a request. If there is none yet, it asks for one and returns nothing.
CREATE FUNCTION remote_hits(
    query parsed_query, query_terms query_term[], size bigint, newest_first boolean DEFAULT false)
RETURNS TABLE (page_id bigint, score float8, has_all boolean) LANGUAGE plpgsql STABLE AS $$
DECLARE
    max_terms constant integer := 200;  -- a search may have 1,024 clauses
    index_alias constant text := (SELECT alias FROM opensearch WHERE live_index IS NOT NULL);
    request jsonb;
    answer jsonb;
BEGIN
    IF index_alias IS NULL THEN
        RAISE SQLSTATE 'NC002' USING MESSAGE = 'the index is being rebuilt, and PostgreSQL has not '
            'all its postings (search.keep_postings); search again when the indexer is done';
    ELSIF NOT has_remote_client() THEN
        RAISE SQLSTATE 'NC002' USING MESSAGE = 'the postings are in OpenSearch alone '
            '(search.keep_postings is false), which SQL cannot ask; use `netcopy search`, '
            '/api/search or MCP, with search.opensearch_url set';
    END IF;
    request := jsonb_build_object(
        'alias', index_alias, 'size', size, 'newest_first', newest_first,
        'all_bits', coalesce(query.all_bits, 0), 'required_bits', coalesce(query.required_bits, 0),
        'phrases', coalesce(query.phrases, '{}'), 'filters', ARRAY(SELECT remote_filters(query)),
        'terms', ARRAY(
            SELECT jsonb_build_object(
                'term', term, 'next_term', next_term, 'bit', bit, 'weight', round(weight::numeric, 2))
            FROM unnest(query_terms) WITH ORDINALITY WHERE retrieves
            ORDER BY ordinality LIMIT max_terms));
    -- The weights drift while the indexer works, and must not make it another request.
    request := request || jsonb_build_object(
        'key', md5(regexp_replace(request::text, '"weight": [0-9.]+', '', 'g')));
    answer := current_setting('netcopy.answers')::jsonb -> (request ->> 'key');
    IF answer IS NULL THEN
        RAISE INFO SQLSTATE 'NC001' USING MESSAGE = request::text;
        PERFORM set_config('netcopy.awaits_answers', 'yes', true);
    END IF;
    RETURN QUERY SELECT page::bigint, impact_sum::float8, complete::boolean FROM ROWS FROM (
        jsonb_array_elements(answer -> 'pages'), jsonb_array_elements(answer -> 'scores'),
        jsonb_array_elements(answer -> 'have_all')) hit (page, impact_sum, complete);
END $$;

-- Which of a query's words a document has now, and NULL if it has none.
CREATE FUNCTION current_bits(of_document integer, query parsed_query, query_terms query_term[])
RETURNS bigint LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT bit_or(CASE WHEN is_boilerplate_only(entry) AND NOT in_links
                           THEN bit & query.required_bits ELSE bit END)
        FROM document JOIN term_vector ON document_id = id LEFT JOIN inlink_summary USING (page_id),
             unnest(query_terms), entry_of(entries, term) entry, coalesce(
                 NOT query.is_ranking_stale AND anchor_prominence(words, prominence, term) > 0
             ) in_links
        WHERE id = of_document AND retrieves AND (entry <> 0 OR in_links));
END $$;

-- As read_postings(). A page that OpenSearch has an old state of must still have the words.
CREATE FUNCTION remote_candidates(
    query parsed_query, query_terms query_term[], max_documents bigint,
    newest_first boolean DEFAULT false)
RETURNS TABLE (id integer, impact_sum float8, has_all boolean) LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_column
DECLARE
    may_lag constant boolean := query.is_ranking_stale OR EXISTS (SELECT FROM ready_to_feed);
BEGIN
    RETURN QUERY
    SELECT id, score * completeness(bits = query.all_bits, query.length), bits = query.all_bits
    FROM remote_hits(query, query_terms, max_documents, newest_first) hit, LATERAL (
        SELECT id, CASE
            WHEN may_lag AND (query.is_ranking_stale OR (
                SELECT true FROM ready_to_feed WHERE page_id = hit.page_id LIMIT 1))
            THEN current_bits(id, query, query_terms)
            WHEN hit.has_all THEN query.all_bits ELSE 0 END AS bits
        FROM document WHERE page_id = hit.page_id
        OFFSET 0  -- one index lookup for each hit, and its bits only once
    ) current
    WHERE bits IS NOT NULL ORDER BY 2 DESC, id LIMIT max_documents;
END $$;

-- Some of the documents in which a term weighs most, for the uses that need no ranking.
CREATE FUNCTION remote_documents_with(term bigint, query parsed_query, most integer)
RETURNS integer[] LANGUAGE plpgsql STABLE AS $$
BEGIN
    query.all_bits := 1;
    query.required_bits := 1;
    query.length := 1;
    query.is_ranking_stale := is_ranking_stale();
    RETURN ARRAY(SELECT id FROM remote_candidates(
        query, ARRAY[ROW(1, term, NULL, 1, 1, NULL, true, false)::query_term], most));
END $$;
