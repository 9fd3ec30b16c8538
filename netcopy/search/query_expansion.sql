-- Query expansion: by associated terms (tertiary keywords), and by pseudo-relevance feedback.
-- indexer/expansion/ prepares the data for both.

-- The terms that runs of one to four of the query's words are associated with.
CREATE FUNCTION associated_terms(query parsed_query) RETURNS query_term[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT ROW(100 + run, term, NULL, bits, weight * strength, NULL, true, false)::query_term
        FROM (
            SELECT row_number() OVER () AS run, stem_phrase(array_agg(spelling)) AS run_stems,
                   bit_or(bit) AS bits, sum(weight) AS weight
            FROM generate_subscripts(query.words, 1) first,
                 generate_series(first, least(first + 3, cardinality(query.words))) last,
                 unnest(query.words[first:last])
            GROUP BY first, last HAVING bit_or(bit) <> 0
        ) runs, LATERAL (
            WITH direct AS (
                SELECT term, strength, learned FROM association
                WHERE stems = run_stems AND NOT (learned AND query.is_ranking_stale)
                ORDER BY strength DESC, term LIMIT 12)
            SELECT term, strength FROM direct
            UNION ALL  -- a name's pages may say "football" where others say "soccer"
            (SELECT synonym.term, direct.strength * synonym.strength
             FROM direct, LATERAL (SELECT spelling FROM words_of(direct.term) LIMIT 1) word
             JOIN association synonym ON stems = stem_of(spelling, 'english')
             WHERE direct.learned AND NOT synonym.learned ORDER BY 2 DESC, 1 LIMIT 6)
        ) associated);
END $$;

-- A document's BM25 score for the associated terms that are primary in it. Those that stand in for
-- words which it has itself (`matched_bits`) are left out.
CREATE FUNCTION association_score(id integer, associated query_term[], matched_bits bigint)
RETURNS float8 LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT coalesce(sum(score), 0) FROM (
            SELECT max(weight * bm25(tf_of(entry), prominence_of(entry), norm))
            FROM (
                SELECT detoasted(entries) AS entries, length_norm(length) AS norm
                FROM document JOIN term_vector ON document_id = document.id
                WHERE document.id = association_score.id
                OFFSET 0  -- detoast the entries once, not for each term
            ) vector, LATERAL (
                SELECT *, entry_of(entries, term) AS entry FROM unnest(associated)
                WHERE bit & ~matched_bits <> 0
                OFFSET 0  -- search once, not at each use of the entry
            ) located
            WHERE is_primary(entry) GROUP BY word_number) by_word (score));
END $$;

-- Pseudo-relevance feedback, for documents in the order of their scores: how much of the top terms
-- that two or more of the best five share is among each one's own, from 0 to 1. A term weighs by
-- its idf and by the ranks of those five.
CREATE FUNCTION feedback_scores(ranked integer[]) RETURNS TABLE (id integer, score float8)
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_column
DECLARE
    documents constant bigint := document_count();
BEGIN
    RETURN QUERY
    WITH top AS MATERIALIZED (
        SELECT result.id, rank, term_of_word(unnest(words)) AS term
        FROM unnest(ranked) WITH ORDINALITY AS result (id, rank), LATERAL (
            SELECT words FROM top_terms WHERE document_id = result.id
            OFFSET 0  -- one index lookup for each document, rather than a join with all
        ) own
    ), shared AS MATERIALIZED (
        SELECT term, ranks * idf(doc_freq, documents) AS weight FROM (
            SELECT term, sum(1 / sqrt(rank)) AS ranks FROM top WHERE rank <= 5
            GROUP BY term HAVING count(*) > 1
        ) in_several, LATERAL (
            SELECT sum(doc_freq) FROM posting_lists(term)) counted (doc_freq))
    SELECT id, sum(weight) / (SELECT sum(weight) FROM shared)
    FROM top JOIN shared USING (term) GROUP BY id;
END $$;
