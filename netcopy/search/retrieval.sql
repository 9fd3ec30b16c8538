-- Candidate retrieval: score-at-a-time over impact-ordered postings, with early termination once a
-- budget of postings is spent.

-- The more pages there are, the more of them nearly tie. This doubles with sixteen times as many.
CREATE FUNCTION budget_growth() RETURNS float8 STABLE RETURN
    greatest(document_count()::float8 / 50000, 1) ^ 0.25;

-- How many postings may bring in documents.
CREATE FUNCTION posting_budget() RETURNS integer STABLE RETURN 12000 * sqrt(budget_growth());

-- What is read of a term: its postings, if they have one bit of each mask that is not 0.
CREATE TYPE posting_scan AS (
    term bigint, bit bigint, weight float8, before_bits bigint, after_bits bigint);

-- Of two terms in a row the rarer is read, at half the weight, since its neighbours only hint at
-- the other.
CREATE FUNCTION posting_scans(query parsed_query, query_terms query_term[])
RETURNS SETOF posting_scan STABLE BEGIN ATOMIC
    SELECT term, bit, weight, coalesce((query.words[word_number]).before_bits, 0),
           coalesce((query.words[word_number]).after_bits, 0)
    FROM unnest(query_terms) WHERE retrieves AND next_term IS NULL
    UNION ALL
    SELECT CASE WHEN head_is_rarer THEN term ELSE next_term END, bit, weight / 2,
           CASE WHEN head_is_rarer THEN 0 ELSE before_bit(term) END,
           CASE WHEN head_is_rarer THEN after_bit(next_term) ELSE 0 END
    FROM (
        SELECT *, document_frequency(term) < document_frequency(next_term) AS head_is_rarer
        FROM unnest(query_terms) WHERE next_term IS NOT NULL
        OFFSET 0  -- compare once, not at each use
    ) pair;
END;

-- Whether a posting's neighbours may be those that a scan demands.
CREATE FUNCTION has_neighbours(posting bigint, before_bits bigint, after_bits bigint)
RETURNS boolean IMMUTABLE RETURN
    (before_bits = 0 OR posting & before_bits <> 0) AND (after_bits = 0 OR posting & after_bits <> 0);

-- Documents by the sum of their impacts, less the penalty for missing words.
--
-- Blocks are read in order of what they can add, after those of a phrase's words, the rarest first.
-- The postings within the budget bring in documents, but of a phrase only its rarest word does.
-- Up to twelve times as many only add to these, at a tenth of the cost (the "continue" strategy).
-- So does a posting that a test turns away, and so a filter or a phrase has more of them read.
-- With `among`, only those documents are brought in.
CREATE FUNCTION read_postings(
    query parsed_query, query_terms query_term[], among integer[], budget bigint,
    max_documents bigint)
RETURNS TABLE (id integer, impact_sum float8, has_all boolean, cut_short boolean)
STABLE BEGIN ATOMIC
    WITH block AS MATERIALIZED (
        SELECT address, start, size, weight, bit, before_bits, after_bits, of_anchors,
               bit & query.required_bits <> 0 AS is_required,
               query.required_bits = 0 OR bit = first_value(bit) OVER earlier AS brings_in,
               sum(size * CASE WHEN before_bits | after_bits <> 0 OR among IS NOT NULL
                               THEN 0.125::float8 ELSE 1 END) OVER earlier AS spent
        FROM posting_scans(query, query_terms), posting_blocks(term, 12 * budget)
        WHERE NOT of_anchors OR NOT query.is_ranking_stale
            AND (bit & query.required_bits <> 0 OR before_bits | after_bits = 0)
        WINDOW earlier AS (
            ORDER BY CASE WHEN bit & query.required_bits <> 0 THEN -weight END,
                     weight * impact_of(best) DESC ROWS UNBOUNDED PRECEDING)
    ), within_budget AS MATERIALIZED (
        SELECT document_of(posting) AS id, impact_of(posting) * weight AS score,
               -- Boilerplate can hold a phrase, and anchor text cannot. For other words it is the
               -- reverse.
               CASE WHEN CASE WHEN is_required THEN of_anchors ELSE is_boilerplate(posting) END
                    THEN 0 ELSE bit END AS bit
        FROM block, read_block(address, start, size)
        WHERE spent <= budget AND brings_in
          AND (of_anchors OR has_neighbours(posting, before_bits, after_bits))
          -- IS TRUE makes it a hashed test, whatever the planner guesses of the sizes.
          AND (among IS NULL OR (document_of(posting) IN (SELECT unnest(among))) IS TRUE)
        LIMIT CASE WHEN query.required_bits <> 0 THEN budget END  -- common words pass every test
    ), past_budget AS (
        SELECT document_of(posting), impact_of(posting) * weight,
               CASE WHEN CASE WHEN is_required THEN of_anchors ELSE is_boilerplate(posting) END
                    THEN 0 ELSE bit END
        FROM block, read_block(address, start, size)
        WHERE (spent > budget OR NOT brings_in) AND (query.keywords > 1 OR NOT brings_in)
          AND spent <= budget * CASE WHEN is_required THEN 1 ELSE 12 END
          AND (document_of(posting) IN (SELECT id FROM within_budget)) IS TRUE
          AND (NOT is_required OR of_anchors OR has_neighbours(posting, before_bits, after_bits))
    ), unread AS MATERIALIZED (
        SELECT count(*) > 0 OR (SELECT count(*) FROM within_budget) = budget AS cut_short,
               coalesce(bit_or(bit), 0) AS bits
        FROM block WHERE spent > budget
    ), summed AS (
        SELECT id, bit_or(bit) AS bits, sum(score) AS impact_sum
        FROM (TABLE within_budget UNION ALL TABLE past_budget) posted GROUP BY id)
    SELECT id, impact_sum * completeness(summed.bits = query.all_bits, query.length),
           summed.bits = query.all_bits, cut_short
    FROM summed, unread
    -- A phrase's word is demanded here only if all its postings were read.
    WHERE query.required_bits & ~unread.bits & ~summed.bits = 0
    ORDER BY 2 DESC, id LIMIT max_documents;
END;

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
