-- Candidate retrieval: score-at-a-time over impact-ordered postings, with early termination once a
-- budget of postings is spent.

-- The more pages there are, the more of them nearly tie. This doubles with sixteen times as many.
CREATE FUNCTION budget_growth() RETURNS float8 STABLE RETURN
    greatest(document_count()::float8 / 50000, 1) ^ 0.25;

-- How many postings may bring in documents.
CREATE FUNCTION posting_budget() RETURNS integer STABLE RETURN 12000 * sqrt(budget_growth());

-- A query of more than four words shares its budget among more, and gets up to half again. A phrase
-- is tried again if too few pages have it, so its budget need not grow with the index.
CREATE FUNCTION query_budget(query parsed_query) RETURNS float8 STABLE RETURN
    posting_budget() * least(greatest(query.keywords / 4::float8, 1), 1.5)
    / CASE WHEN query.required_bits <> 0 THEN sqrt(budget_growth()) ELSE 1 END;

-- Documents by the sum of their impacts, less the penalty for missing words.
--
-- The blocks that can add most are read first, with a bias to rare words. The postings within the
-- budget bring in documents, but of a query with a phrase only its rarest word does. A posting that
-- a test may turn away counts an eighth. With `among`, only those documents are brought in.
--
-- All other postings only add to these documents' sums (the "continue" strategy). They are looked
-- up where there is a dense list, and else read, up to twelve times the budget.
CREATE FUNCTION read_postings(
    query parsed_query, query_terms query_term[], among integer[], budget bigint,
    max_documents bigint)
RETURNS TABLE (id integer, impact_sum float8, has_all boolean, cut_short boolean)
STABLE BEGIN ATOMIC
    WITH block AS MATERIALIZED (
        SELECT scan.*, address, start, size, segment_id, of_anchors, is_dense, sum(size * CASE
            WHEN brings_in AND (before_bits | after_bits <> 0 OR among IS NOT NULL)
            THEN 0.125::float8 ELSE 1 END) OVER earlier AS spent
        FROM (
            SELECT *, bit & (query.required_bits | query.stopword_bits) <> 0 AS is_literal,
                   query.required_bits = 0 OR bit = first_value(bit) OVER (
                       ORDER BY bit & query.required_bits = 0, weight DESC) AS brings_in
            FROM posting_scans(query, query_terms)
        ) scan, posting_blocks(term, 12 * budget, dense_budget => CASE
            WHEN NOT brings_in THEN 0  -- it is only looked up
            WHEN query.required_bits <> 0 THEN NULL  -- a phrase's rarest word is only read
            WHEN among IS NOT NULL THEN 0  -- all of those are looked up
            WHEN query.keywords > 1 AND query.postings > budget THEN budget END)
        WHERE NOT of_anchors OR NOT query.is_ranking_stale AND weight > 0
            AND (is_literal OR before_bits | after_bits = 0)
        WINDOW earlier AS (
            PARTITION BY brings_in ORDER BY weight * weight * impact_of(best) DESC
            ROWS UNBOUNDED PRECEDING)
    ), brought AS MATERIALIZED (
        SELECT document_of(posting) AS id, is_dense,
               posting_score(posting, weight, cardinality(query.words) = 1) AS score,
               CASE WHEN has_word(posting, of_anchors, is_literal) THEN bit ELSE 0 END AS bit
        FROM block, read_block(address, start, size)
        WHERE brings_in AND spent <= budget
          AND (of_anchors OR has_neighbours(posting, before_bits, after_bits))
          -- IS TRUE makes it a hashed test, whatever the planner guesses of the sizes.
          AND (among IS NULL OR (document_of(posting) IN (SELECT unnest(among))) IS TRUE)
        -- Common words pass every test of their neighbours, so a phrase needs this limit too.
        LIMIT CASE WHEN query.required_bits <> 0 THEN budget END
    ), dense AS MATERIALIZED (
        SELECT DISTINCT segment_id, term, weight, bit, before_bits, after_bits, is_literal
        FROM block WHERE is_dense
        UNION ALL
        SELECT id, term, 0, excluded_bit(), 0, 0, true FROM excluded_terms(query.phrases), segment
    ), added AS (
        SELECT document_of(posting), posting_score(posting, weight, false),
               CASE WHEN has_word(posting, of_anchors, is_literal) THEN bit ELSE 0 END
        FROM block, read_block(address, start, size)
        WHERE NOT is_dense AND spent <= 12 * budget
          AND (NOT brings_in OR spent > budget AND query.keywords > 1 AND query.required_bits = 0)
          AND (of_anchors OR has_neighbours(posting, before_bits, after_bits))
          AND (document_of(posting) IN (SELECT id FROM brought)) IS TRUE
        UNION ALL
        SELECT document_of(posting), posting_score(posting, weight, cardinality(query.words) = 1),
               CASE WHEN has_word(posting, false, is_literal) THEN bit ELSE 0 END
        FROM (
            SELECT ARRAY(SELECT DISTINCT ON (id) id FROM (  -- by the sort that is needed anyway
                SELECT id FROM brought
                UNION ALL SELECT unnest(among) WHERE query.required_bits = 0) listed ORDER BY id)
            WHERE EXISTS (TABLE dense)
            OFFSET 0  -- sort once, not for each list
        ) sorted (ids), dense, read_dense_list(segment_id, term, ids)
        WHERE has_neighbours(posting, before_bits, after_bits)
    ), unread AS MATERIALIZED (
        SELECT bool_or(brings_in AND spent > budget) OR query.required_bits <> 0
                   AND (SELECT count(*) FROM brought) = budget AS cut_short,
               coalesce(bit_or(bit) FILTER (WHERE spent > 12 * budget), 0) AS bits
        FROM block
    ), summed AS (
        SELECT id, bit_or(bit) AS bits, sum(score) AS impact_sum
        FROM (SELECT id, score, bit FROM brought WHERE NOT is_dense UNION ALL TABLE added) posted
        GROUP BY id)
    SELECT id, impact_sum * completeness(has_all, query.length), has_all, cut_short
    FROM summed, unread, LATERAL (SELECT query.all_bits & ~summed.bits = 0) complete (has_all)
    -- A phrase's word is demanded here only if all its postings were seen.
    WHERE (query.required_bits | query.stopword_bits) & ~unread.bits & ~summed.bits = 0
      AND summed.bits & excluded_bit() = 0
    ORDER BY 2 DESC, id LIMIT max_documents;
END;

-- From the postings or from OpenSearch. Either way the highest sums come first.
CREATE FUNCTION retrieve_candidates(
    query parsed_query, query_terms query_term[], among integer[], budget bigint,
    max_documents bigint)
RETURNS TABLE (id integer, impact_sum float8, has_all boolean, cut_short boolean)
STABLE BEGIN ATOMIC
    SELECT * FROM read_postings(query, query_terms, among, budget, max_documents)
    WHERE NOT query.is_remote
    UNION ALL
    SELECT *, false FROM remote_candidates(query, query_terms, max_documents) WHERE query.is_remote;
END;

-- Some of the documents in which a term weighs most. With `among`, only of those.
CREATE FUNCTION documents_with(term bigint, query parsed_query, among integer[], most integer)
RETURNS integer[] LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF NOT has_postings() THEN
        RETURN remote_documents_with(term, query, most);
    END IF;
    RETURN ARRAY(
        SELECT document_of(posting)
        FROM posting_blocks(term, CASE WHEN among IS NULL THEN 0 ELSE 5000 END),
             read_block(address, start, size)
        WHERE NOT of_anchors
          AND (among IS NULL OR (document_of(posting) IN (SELECT unnest(among))) IS TRUE)
        ORDER BY posting DESC LIMIT most);
END $$;
