-- Search by meaning: a query's vector, and the pages whose vectors are nearest to it.

-- How many pages' vectors a query may be compared with.
CREATE FUNCTION vector_budget() RETURNS integer STABLE RETURN 8000 * budget_growth();

-- A word's vector or, failing that, its singular's or that of another spelling of its term.
CREATE FUNCTION word_vector_of(typed text, term bigint) RETURNS TABLE (nibbles bytea)
STABLE BEGIN ATOMIC
    SELECT nibbles FROM (
        SELECT typed
        UNION ALL SELECT left(typed, -1) WHERE typed LIKE '%s'
        UNION ALL SELECT spelling FROM words_of(term)
    ) form (spelling), LATERAL (
        SELECT nibbles FROM word_vector WHERE spelling = form.spelling COLLATE "C"
          AND (is_general OR term IS NOT NULL OR sees_everything())
        OFFSET 0  -- try one form after another, rather than join with all words
    ) found LIMIT 1;
END;

-- Without a model, a query's vector is the sum of its words' vectors, each weighed by the square
-- root of its idf. NULL if the words that have one carry less than a third of the query's weight.
CREATE FUNCTION word_sum(query parsed_query, dimensions integer) RETURNS real[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        WITH known AS MATERIALIZED (
            SELECT weight, sqrt(weight) AS factor, nibbles
            FROM unnest(query.words), word_vector_of(spelling, terms[1]) WHERE NOT stopword)
        SELECT (array_agg(high) || array_agg(low))[:dimensions] FROM (
            SELECT sum(factor * ((get_byte(nibbles, i) >> 4) - 7.5::float8)) AS high,
                   sum(factor * ((get_byte(nibbles, i) & 15) - 7.5::float8)) AS low
            FROM generate_series(0, (dimensions - 1) / 2) i, known GROUP BY i ORDER BY i) summed
        WHERE (SELECT sum(weight) FROM known) >= query.weight / 3);
END $$;

-- The vector to search by: the one given, or else the word sum. NULL without vectors of pages.
CREATE FUNCTION query_meaning(query parsed_query, given real[]) RETURNS bit_planes
LANGUAGE plpgsql STABLE AS $$
DECLARE
    size constant integer := (SELECT dimensions FROM embedding_model);
    planes bit_planes;
BEGIN
    IF size IS NULL OR query.words = '{}' THEN
        RETURN NULL;
    ELSIF array_dims(given) <> format('[1:%s]', size) OR given = '{}'
        OR num_nulls(VARIADIC given) > 0
    THEN
        RAISE invalid_parameter_value USING MESSAGE = format(
            'query_vector must be a list of %s numbers, as the model %s makes them', size,
            (SELECT name FROM embedding_model));
    END IF;
    planes := quantized(coalesce(given, word_sum(query, size)));
    IF given IS NULL THEN
        planes.scale := planes.scale * word_sum_factor();
    END IF;
    RETURN planes;
END $$;

-- The documents nearest in meaning that are in search and pass the query's filters.
--
-- A scan of the vectors' signs makes a short list, which exact cosines then order. The scan covers
-- the sites that the query names, if they are small, or else the clusters with the nearest
-- centroids.
CREATE FUNCTION nearest_documents(query parsed_query, meaning bit_planes, wanted integer)
RETURNS integer[] LANGUAGE plpgsql STABLE AS $$
DECLARE
    budget constant integer := vector_budget();
    sites constant bigint[] := CASE WHEN query.sites IS NOT NULL THEN site_ids(query.sites) END;
    by_site constant boolean := sites IS NOT NULL
        AND (SELECT coalesce(sum(pages), 0) FROM site WHERE id = ANY (sites)) <= budget;
    first_plane constant varbit := meaning.signs;
    second_plane constant varbit := meaning.second;
    ids integer[];
BEGIN
    ids := ARRAY(
        SELECT id FROM (
            SELECT page_id FROM (
                SELECT page_id, signs FROM page_vector WHERE by_site AND site_id = ANY (sites)
                UNION ALL
                (SELECT member.* FROM (
                    SELECT 0 AS id  -- the pages that have not been clustered
                    UNION ALL
                    (SELECT id FROM centroid
                     ORDER BY plane_distance(signs, meaning) LIMIT budget / 20)
                 ) nearest, LATERAL (
                    SELECT page_id, signs FROM page_vector
                    WHERE cluster = nearest.id AND (sites IS NULL OR site_id = ANY (sites))
                    OFFSET 0  -- one cluster after another, so that the LIMIT stops the scan
                 ) member
                 WHERE NOT by_site LIMIT budget)) scanned
            ORDER BY 2 * bit_count(signs # first_plane) + bit_count(signs # second_plane), page_id
            LIMIT wanted * CASE WHEN chooses_seeds(query) THEN 40 ELSE 4 END
        ) short_list, LATERAL (
            SELECT id, cosine(scale, signs, low_planes, meaning)
            FROM page_vector JOIN document USING (page_id) WHERE page_id = short_list.page_id
            OFFSET 0  -- index lookups for each page, rather than a join with whole tables
        ) exact
        WHERE cosine >= min_cosine(query.length) ORDER BY cosine DESC, id);
    RETURN ARRAY(SELECT id FROM admitted(ids, query) WHERE NOT is_duplicate LIMIT wanted);
END $$;

-- Pseudo-relevance feedback by meaning, for documents in the order of their scores: each one's mean
-- cosine with the best three that have a vector, weighed by rank. None is compared with itself.
CREATE FUNCTION closeness_to_best(ranked integer[]) RETURNS TABLE (id integer, closeness float8)
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    WITH result AS MATERIALIZED (
        SELECT * FROM unnest(ranked) WITH ORDINALITY AS listed (id, rank), LATERAL (
            SELECT scale, signs, low_planes FROM document JOIN page_vector USING (page_id)
            WHERE document.id = listed.id
            OFFSET 0  -- index lookups for each document, rather than a join with whole tables
        ) own
    ), best (best_id, weight, planes) AS MATERIALIZED (
        SELECT id, 1 / sqrt(row_number() OVER (ORDER BY rank)),
               ROW(scale, signs, low_planes[1], low_planes[2], low_planes[3])::bit_planes
        FROM result ORDER BY rank LIMIT 3)
    SELECT id, greatest(sum(weight * cosine(scale, signs, low_planes, planes)) / sum(weight), 0)
    FROM result JOIN best ON best_id <> id GROUP BY id;
END $$;
