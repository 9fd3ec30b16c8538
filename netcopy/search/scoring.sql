-- Exact scores for the candidates: first of whole pages, and then, for the best, of their passages.

CREATE FUNCTION pair_prominence(entries bigint[], head bigint, tail bigint) RETURNS float8 IMMUTABLE
RETURN least(prominence_of(entry_of(entries, head)), prominence_of(entry_of(entries, tail)));

-- What two terms in a row amount to, as an entry of a term vector with no tier or spelling.
CREATE FUNCTION pair_entry(id integer, entries bigint[], head bigint, tail bigint) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
DECLARE
    times integer := (
        SELECT times_in(stream, symbol_at(entries, entry_index(entries, head))
                                || symbol_at(entries, entry_index(entries, tail)))
        FROM (
            SELECT detoasted(stream) FROM token_stream WHERE document_id = id
            OFFSET 0  -- detoast once, not at each use
        ) own (stream));
BEGIN
    RETURN CASE times WHEN 0 THEN 0
           ELSE make_entry(times, pair_prominence(entries, head, tail)) END;
END $$;

-- Scores are shares of the query's weight. BM25 is computed three times, on the text alone, with
-- the page's own prominence and with anchor text too, so that the explanation can show each step.
CREATE FUNCTION page_scores(
    id integer, entries bigint[], norm float8, anchor_words bigint[], anchor_weights real[],
    query_terms query_term[], query_weight float8)
RETURNS TABLE (
    matched_bits bigint, text_score float8, prominence_score float8,
    anchor_score float8, synonym_score float8, anchor_name float8, numbers integer[],
    symbols bytea[], weights float8[])
STABLE BEGIN ATOMIC
    SELECT coalesce(bit_or(bit), 0),
           coalesce(sum(text_only) FILTER (WHERE NOT is_synonym) / query_weight, 0),
           coalesce(sum(with_prominence - text_only) FILTER (WHERE NOT is_synonym) / query_weight, 0),
           coalesce(sum(with_anchors - with_prominence) FILTER (WHERE NOT is_synonym) / query_weight, 0),
           coalesce(sum(with_anchors) FILTER (WHERE is_synonym) / query_weight, 0),
           -- Anchor text is a name too, by how much of the query it has, and the query of it.
           CASE WHEN max(in_anchors) > 0
           THEN least(max(in_anchors) / anchor_name_prominence(), 1)
               * least(sum(weight) FILTER (WHERE in_anchors > 0) / query_weight, 1) ^ 2
               * least(sum(in_anchors) / (SELECT sum(amount) FROM unnest(anchor_weights) amount), 1)
           ELSE 0 END,
           array_agg(word_number) FILTER (WHERE symbol IS NOT NULL),
           array_agg(symbol) FILTER (WHERE symbol IS NOT NULL),
           array_agg(weight / query_weight) FILTER (WHERE symbol IS NOT NULL)
    FROM (
        SELECT DISTINCT ON (word_number) word_number, bit, weight, in_anchors, symbol, is_synonym,
               typed_weight * bm25(tf, 0, norm) AS text_only,
               typed_weight * bm25(tf, prominence, norm) AS with_prominence,
               typed_weight * bm25(tf, combined_prominence(prominence, in_anchors), norm)
                   AS with_anchors
        FROM (
            SELECT word_number, weight, in_anchors, is_synonym, tf_of(entry) AS tf,
                   CASE WHEN is_boilerplate_only(entry) AND in_anchors = 0 THEN 0
                        ELSE bit END AS bit,
                   prominence_of(entry) AS prominence,
                   weight * CASE WHEN entry = 0 OR (term | form_of(entry)) = ANY (exact_words)
                                 THEN 1 ELSE other_form_weight() END AS typed_weight,
                   CASE WHEN NOT (is_boilerplate_only(entry) OR is_spam(entry))
                   THEN symbol_at(entries, i) || CASE WHEN next_term IS NULL THEN ''
                       ELSE symbol_at(entries, entry_index(entries, next_term)) END END AS symbol
            FROM (
                SELECT word_number, bit, weight, term, next_term, exact_words, is_synonym, i,
                       CASE WHEN NOT has_term_at(entries, i, term) THEN 0
                            WHEN next_term IS NULL THEN entries[i]
                            WHEN entry_of(entries, next_term) = 0 THEN 0
                            -- The word itself will do, unless its halves are more prominent.
                            WHEN entry_of(entries, exact_words[1]) <> 0
                             AND prominence_of(entry_of(entries, exact_words[1]))
                                 >= pair_prominence(entries, term, next_term) THEN 0
                            ELSE pair_entry(id, entries, term, next_term) END AS entry,
                       CASE WHEN next_term IS NULL
                            THEN anchor_prominence(anchor_words, anchor_weights, term) ELSE 0
                       END AS in_anchors
                FROM (
                    SELECT *, entry_index(entries, term) AS i FROM unnest(query_terms)
                    OFFSET 0  -- search once, not at each use of i
                ) located
                OFFSET 0  -- likewise for the entry
            ) found
            WHERE entry <> 0 OR in_anchors > 0
            OFFSET 0  -- decode once, and give bm25() plain columns so that it is inlined
        ) matched
        ORDER BY word_number, with_anchors DESC) by_word;
END;

CREATE TYPE scored_page AS (
    id integer,
    depth integer,  -- of the first retrieval that found it; see candidates.sql
    url text,
    title text,
    changed_at timestamptz,
    dated_at timestamptz,
    site_id bigint,
    cluster_id bigint,  -- the page that it is a near-duplicate of, or else its own
    votes float8,
    is_listing boolean,
    matched_bits bigint,
    text_score float8,
    prominence_score float8,
    anchor_score float8,
    synonym_score float8,
    anchor_name float8,
    related_score float8,
    cosine float8,  -- NULL if the page or the query has no vector
    numbers integer[],  -- the arguments of document_words()
    symbols bytea[],
    weights float8[]
);

-- Scores candidates, and keeps one version of versioned docs and one of each cluster of
-- near-duplicates. An old version stands in for the current one only when the query names it, or it
-- alone has all the query's words; a duplicate for its original, when it has more of them. Those
-- from past the first depth get nothing for their meaning.
CREATE FUNCTION score_pages(
    ids integer[], depths integer[], query parsed_query, associated query_term[],
    meaning bit_planes)
RETURNS SETOF scored_page LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_column
DECLARE
    query_terms constant query_term[] := query.terms;
    query_weight constant float8 := query.weight;
BEGIN
    RETURN QUERY
    SELECT DISTINCT ON (cluster_id)
           id, depth, url, title, changed_at, dated_at, site_id, cluster_id, votes, is_listing,
           matched_bits,
           -- A query of nothing but filters finds all its pages equally relevant.
           CASE WHEN query_weight IS NULL THEN 1 ELSE text_score END,
           prominence_score, anchor_score, synonym_score, anchor_name,
           CASE WHEN associated IS NULL OR matched_bits = query.all_bits THEN 0
                ELSE association_score(id, associated, matched_bits)
                     * related_weight() / query_weight END,
           cosine, numbers, symbols, weights
    FROM (
        SELECT DISTINCT ON (current_id)
               id, depth, url, title, changed_at, dated_at, site_id, cluster_id, votes, is_listing,
               cosine, original_id, is_named, scores.*
        FROM (
            SELECT listed, min(found_at) FROM unnest(ids, depths) AS each_id (listed, found_at)
            GROUP BY listed
        ) candidate (candidate_id, depth), LATERAL (
            SELECT document.id, url, title, changed_at, dated_at, document.site_id, original_id,
                   is_listing, coalesce(original_id, page.id) AS cluster_id,
                   coalesce(current_id, page.id) AS current_id, version_rank,
                   is_named_version(docs_version, query.versions) AS is_named,
                   coalesce(votes, 1) AS votes,
                   length_norm(length) AS norm, detoasted(entries) AS entries,
                   detoasted(prominence) AS prominence,
                   CASE WHEN NOT query.is_ranking_stale THEN detoasted(words) END AS words,
                   (SELECT CASE WHEN depth > first_depth() THEN 0
                                ELSE cosine(scale, signs, low_planes, meaning) END
                    FROM page_vector WHERE page_id = page.id AND meaning.scale IS NOT NULL) AS cosine
            FROM document JOIN page ON page.id = page_id
            JOIN term_vector ON document_id = document.id LEFT JOIN inlink_summary USING (page_id)
            WHERE document.id = candidate_id
            OFFSET 0  -- index lookups for each candidate, and one detoasting
        ) document,
        page_scores(id, entries, norm, words, prominence, query_terms, query_weight) scores
        ORDER BY current_id, depth, id <> ALL (query.pinned), is_named DESC,
                 matched_bits <> query.all_bits, version_rank
    ) one_version
    ORDER BY cluster_id, depth, id <> ALL (query.pinned), is_named DESC,
             bit_count(matched_bits::bit(64)) DESC,
             original_id NULLS FIRST, text_score + prominence_score + anchor_score DESC, url;
END $$;

-- What a document's token stream says of it. A query of one word has no best passage, and the best
-- passage for a phrase is one that has it.
CREATE FUNCTION stream_scores(
    id integer, words document_words, is_one_word boolean, has_phrase boolean, whole_weight float8)
RETURNS TABLE (
    passage integer, best_score float8, opening_score float8, adjacency float8,
    sentence_coverage float8, name integer, name_match float8, is_title boolean)
STABLE BEGIN ATOMIC
    SELECT best.passage, best.score, opening_score, adjacency, best.coverage, named.*
    FROM token_stream LEFT JOIN LATERAL (
        SELECT best.*, CASE
            WHEN (words).is_one_phrase
             AND has(passage_at(stream, bounds, passage), (words).heaviest[4])
            THEN (SELECT sum(weight) FROM unnest((words).weights) weight)
            ELSE (SELECT max(coverage) FROM sentence_coverages(
                passage_at(stream, bounds, passage), contexts[passage], 1,
                sentence_ends[passage_starts[passage] : passage_starts[passage + 1] - 1], words)) END
        FROM (
            SELECT detoasted(stream) AS stream, detoasted(bounds) AS bounds,
                   detoasted(contexts) AS contexts
            WHERE NOT is_one_word
            OFFSET 0  -- detoast each once, not at each use
        ) own, best_passage(stream, bounds, contexts, words, has_phrase) best
    ) best (passage, score, opening_score, adjacency, coverage) ON true
    LEFT JOIN best_name(names, name_weights, name_sizes, words, whole_weight) named ON true
    WHERE document_id = id;
END;
