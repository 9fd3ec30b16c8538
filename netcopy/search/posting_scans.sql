-- Which postings retrieval.sql reads for a query, and what each one counts for.

-- What is read of a term: its postings, if they have one bit of each mask that is not 0.
CREATE TYPE posting_scan AS (
    term bigint, bit bigint, weight float8, before_bits bigint, after_bits bigint);

-- Of two terms in a row the rarer is read, at half the weight, since its neighbours only hint at
-- the other. A phrase's stop words are read for their neighbours alone.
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
    ) pair
    UNION  -- `pear OR pears` has one term twice
    SELECT unnest(terms), 1::bigint << ordinality::integer, 0, before_bits, after_bits
    FROM unnest(query.words) WITH ORDINALITY
    WHERE (query.stopword_bits >> ordinality::integer) & 1 = 1;
END;

-- Whether a posting's neighbours may be those that a scan demands.
CREATE FUNCTION has_neighbours(posting bigint, before_bits bigint, after_bits bigint)
RETURNS boolean IMMUTABLE RETURN
    (before_bits = 0 OR posting & before_bits <> 0) AND (after_bits = 0 OR posting & after_bits <> 0);

-- What a posting adds to a document's sum.
CREATE FUNCTION posting_score(posting bigint, weight float8, is_one_word boolean) RETURNS float8
IMMUTABLE RETURN weight * (impact_of(posting) + CASE
    WHEN is_one_word AND is_prominent(posting) THEN impact_scale() * expected_name_score() ELSE 0 END);

-- Whether a posting counts as having its word. Boilerplate can hold a phrase or an excluded word,
-- and anchor text cannot. For other words it is the reverse.
CREATE FUNCTION has_word(posting bigint, of_anchors boolean, is_literal boolean) RETURNS boolean
IMMUTABLE RETURN NOT CASE WHEN is_literal THEN of_anchors ELSE is_boilerplate(posting) END;

-- The terms of the words that a query excludes in any case, unlike those of `-a OR -b`. Retrieval
-- tests them only in dense lists, to spare admitted() most of the pages that it would turn away.
CREATE FUNCTION excluded_terms(phrases phrase[]) RETURNS TABLE (term bigint) IMMUTABLE BEGIN ATOMIC
    SELECT unnest(terms) FROM (
        SELECT *, count(*) OVER (PARTITION BY or_group) AS choices FROM unnest(phrases) WHERE negated
    ) negation
    WHERE choices = 1 AND size = 1 AND NOT in_title;
END;

-- Marks a document that has an excluded word. The bits of a query's words start at 2.
CREATE FUNCTION excluded_bit() RETURNS bigint IMMUTABLE RETURN 1;
