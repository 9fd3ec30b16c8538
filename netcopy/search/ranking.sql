-- search(), which joins the stages of ranking. __init__.py lists them, and weights.sql has their
-- weights.

CREATE FUNCTION public.search(
    query text, max_results integer DEFAULT 10, region text DEFAULT NULL, skip integer DEFAULT 0,
    exact boolean DEFAULT false, query_vector real[] DEFAULT NULL)
RETURNS TABLE (
    rank integer, url text, title text, snippet text, score double precision, explanation jsonb,
    anchor text, site text, changed_at timestamptz, corrected text, weak boolean, filetype text,
    published_at timestamptz, other_versions jsonb)
LANGUAGE plpgsql STABLE
SECURITY DEFINER  -- callers need no rights on the private schema
SET search_path = netcopy_private, pg_temp  -- and cannot slip in objects of their own
SET plan_cache_mode = force_generic_plan  -- these statements are slow to plan, so plan them once
SET enable_seqscan = off  -- a plan made while the index was tiny must suit it when it is large
SET enable_memoize = off  -- nearly every lookup has a new key, so a cache would only cost
SET jit = off  -- the estimates are high enough to set it off, and compiling outlasts the query
SET work_mem = '32MB'  -- so that summing the postings does not spill to disk
AS $$
#variable_conflict use_column
DECLARE
    parsed parsed_query;
    correction text;
    meaning bit_planes;
    keywords integer;
    is_one_word boolean;
    has_phrase boolean;
    is_literal boolean;  -- all its words are in phrases
    lone_word text;  -- as it was typed, if it is all of the query
    last_rank integer;
    patterns record;
    is_boosted constant boolean := has_boosts();
BEGIN
    IF max_results < 0 OR skip < 0 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'max_results and skip cannot be negative';
    END IF;
    max_results := least(coalesce(max_results, 10), 1000000);
    skip := least(coalesce(skip, 0), 1000000);
    last_rank := skip + max_results;

    parsed := parse_query(coalesce(query, ''));
    parsed.pinned := pinned_documents(query, parsed);
    IF exact IS NOT TRUE AND parsed.pinned = '{}'
        AND EXISTS (SELECT FROM unnest(parsed.words) WHERE terms = '{}')
    THEN
        correction := corrected_query(query, parsed, sure => true);
    END IF;
    IF correction IS NOT NULL THEN
        parsed := parse_query(correction);
        parsed.pinned := pinned_documents(correction, parsed);
        query_vector := NULL;  -- it is that of the typo
    END IF;
    parsed.has_vector := query_vector IS NOT NULL;
    keywords := parsed.keywords;
    is_one_word := cardinality(parsed.words) = 1;
    IF is_one_word THEN
        lone_word := substring(
            unaccented(coalesce(correction, query)) COLLATE "C" FROM '^\s*(\w+)\s*$');
    END IF;
    has_phrase := parsed.required_bits <> 0;
    is_literal := parsed.required_bits = parsed.all_bits;
    IF NOT is_literal THEN
        meaning := query_meaning(parsed, query_vector);
    END IF;
    patterns := highlight_patterns(parsed);

    -- MATERIALIZED has each stage's scores computed once, however often later stages use them.
    RETURN QUERY
    WITH candidate AS MATERIALIZED (
        SELECT *, pin_score(id, parsed.pinned) AS pinned_score,
               CASE WHEN is_boosted THEN boost_of(id) ELSE 1 END AS editors_factor,
               text_score + prominence_score + anchor_score + synonym_score + related_score
                   AS page_score,
               meaning_score(cosine, parsed.length, parsed.has_vector) AS own_meaning,
               completeness(matched_bits = parsed.all_bits, parsed.length) AS completeness,
               CASE WHEN is_listing THEN listing_factor() ELSE 1 END AS usefulness
        FROM scored_candidates(parsed, meaning, last_rank)
    ), first_pass AS (
        -- Reranking will about double a page's score, so until then its meaning counts half.
        -- For one word it adds little but `name`, which needs the word in a heading or a link.
        SELECT *, row_number() OVER (PARTITION BY depth ORDER BY
            CASE WHEN parsed.by_date THEN dated_at END DESC, CASE WHEN parsed.by_date THEN id END,
            ((page_score * completeness + coalesce(own_meaning, best_meaning, 0) / 2
              + CASE WHEN is_one_word AND prominence_score + anchor_score > 0
                     THEN expected_name_score() ELSE 0 END) * usefulness * editors_factor
             + pinned_score)::real DESC, url COLLATE "C") AS nth
        FROM (SELECT *, max(own_meaning) OVER (ORDER BY page_score * completeness) AS best_meaning
              FROM candidate) imputed
    ), reranked AS MATERIALIZED (
        -- A page past the depth is read only for its snippet, so that paging changes no score.
        SELECT first_pass.*, counts = 1 AS is_reranked, words, passage, name, name_match, is_title,
               counts * coalesce(
                   passage_weight() * best_score + opening_weight() * opening_score, 0
               ) AS passage_score,
               counts * (coalesce(adjacency_weight() * adjacency, 0) + sentence_weight() * CASE
                   WHEN is_one_word THEN (symbols IS NOT NULL OR anchor_score > 0)::integer
                   ELSE coalesce(sentence_coverage, 0) END) AS proximity_score,
               -- A long query matches many names in part, so only a close match counts.
               counts * name_weight() * greatest(name_match, anchor_name)
                   ^ CASE WHEN keywords > 3 THEN 2 ELSE 1 END
                   * CASE WHEN lone_word IS NULL OR counts = 0 THEN 1 ELSE spelling_factor(
                         id, name, CASE WHEN is_title THEN title || ' ' || url END, lone_word)
                     END AS name_score,
               is_literal OR pinned_score > 0 OR keywords = 1 AND matched_bits = parsed.all_bits
                   OR greatest(name_match, anchor_name) >= 0.5
                   OR is_close_match(coalesce(best_score, 0) * completeness, cosine) AS is_close
        FROM first_pass CROSS JOIN LATERAL (
            SELECT (depth = first_depth() AND nth <= rerank_depth())::integer) best (counts)
        LEFT JOIN LATERAL (
            SELECT * FROM (
                SELECT document_words(numbers, symbols, weights, parsed.first_phrase) AS words
                WHERE nth <= greatest(rerank_depth(), 2 * last_rank) AND symbols IS NOT NULL
                OFFSET 0  -- test nth before the stream is read, not after
            ) found, stream_scores(id, words, is_one_word, has_phrase, parsed.whole_weight)
        ) stream ON true
    ), feedback_from (ids) AS MATERIALIZED (
        SELECT ARRAY(
            SELECT id FROM reranked WHERE is_reranked
            ORDER BY (page_score + passage_score + proximity_score + name_score
                      + coalesce(own_meaning, best_meaning, 0)) * usefulness DESC, nth)
        WHERE feedback_weight(keywords) > 0 AND NOT is_literal
    ), with_feedback AS (
        SELECT reranked.*, coalesce(feedback_weight(keywords) * shared.score, 0) AS feedback_score,
               own_meaning + coalesce(closeness_weight(keywords) * closeness, 0) AS whole_meaning
        FROM reranked
        LEFT JOIN (SELECT found.* FROM feedback_from, feedback_scores(ids) found) shared USING (id)
        LEFT JOIN (
            SELECT found.* FROM feedback_from, closeness_to_best(ids) found
            WHERE meaning.scale IS NOT NULL
        ) near USING (id)
    ), boosted AS (
        -- A page without a vector gets the most that any page below it gets for its meaning. So
        -- none of those passes it by its meaning.
        SELECT *, coalesce(whole_meaning, max(whole_meaning) OVER (
            ORDER BY by_words * completeness * usefulness * boost), 0) AS meaning_score
        FROM with_feedback, static_boosts(votes, site_id, cluster_id, region), LATERAL (
            SELECT page_score + passage_score + proximity_score + name_score + feedback_score,
                   1 + votes_boost + uptime_boost + traffic_boost) summed (by_words, boost)
    ), scored AS MATERIALIZED (
        -- Boosts multiply the relevance, so that they cannot lift an irrelevant page. Rounding lets
        -- equal pages tie, and go by URL, whatever the order of the additions.
        SELECT *
        FROM boosted, LATERAL (SELECT by_words * completeness + meaning_score) summed (matching),
             LATERAL (SELECT matching * usefulness) useful (relevance),
             round((relevance * boost * editors_factor + pinned_score)::numeric, 7) rounded
        ORDER BY CASE WHEN parsed.by_date THEN dated_at END DESC,
                 CASE WHEN parsed.by_date THEN id END, rounded DESC, url COLLATE "C"
    ), shown AS MATERIALIZED (
        SELECT scored.*, final_rank,
               -- A query that names the title is answered by the whole page, from its start.
               (is_title AND name_match >= 0.5) IS TRUE OR symbols IS NULL AS is_whole_page
        FROM unnest((SELECT paging_order(array_agg(id), array_agg(depth), last_rank) FROM scored))
             WITH ORDINALITY AS ordered (id, final_rank)
        JOIN scored USING (id)
        ORDER BY final_rank OFFSET skip LIMIT max_results)
    SELECT final_rank::integer, url, title,
        highlighted(excerpt, patterns.spaced, patterns.unspaced), rounded::float8,
        (SELECT jsonb_object_agg(part, round(amount * 1e9) / 1e9 + 0) FROM (VALUES
            ('text', text_score),
            ('prominence', prominence_score),
            ('link_text', anchor_score),
            ('passage', passage_score),
            ('name', name_score),
            ('proximity', proximity_score),
            ('related', related_score),
            ('synonyms', nullif(synonym_score, 0)),
            ('feedback', feedback_score),
            ('missing_words', by_words * (completeness - 1)),
            ('meaning', meaning_score),
            ('listing', relevance - matching),
            ('votes', relevance * votes_boost),
            ('uptime', relevance * uptime_boost),
            ('traffic', relevance * traffic_boost),
            ('boost', nullif(relevance * boost * (editors_factor - 1), 0)),
            ('pinned', nullif(pinned_score, 0))
        ) parts (part, amount) WHERE amount IS NOT NULL),
        CASE WHEN NOT is_whole_page THEN found.anchor END,
        (SELECT site.name FROM site WHERE site.id = site_id), changed_at, correction,
        (SELECT NOT bool_or(is_close) FROM reranked WHERE is_reranked), filetype, published_at,
        (SELECT versions FROM other_versions(id, unversioned_key) WHERE unversioned_key IS NOT NULL)
    FROM shown, LATERAL (
        SELECT filetype, published_at, unversioned_key FROM document WHERE document.id = shown.id
    ) described, excerpt_of(
        id,  -- A heading that the query names is the snippet.
        CASE WHEN NOT is_title AND (name_match >= 0.3 OR keywords = 1) THEN name END,
        CASE WHEN passage > 1 AND (has_phrase OR NOT is_whole_page) THEN passage END, words) found
    ORDER BY final_rank;
END $$;

COMMENT ON FUNCTION public.search IS
    'Ranked results for a query: words, prefix*, "a phrase", -without, OR, site:, intitle:, lang:, '
    'in:, after:, filetype:, since:, before:, sort:date. '
    'Matches in the snippet stand ⟦like this⟧; the explanation adds up to the score. With exact, '
    'no typo is corrected. Results are weak if they are only loosely related to the query.';

-- name: search
-- One page of results.
SELECT * FROM search(%s, %s, %s, %s, %s, %b::real[])
