-- Candidate retrieval: score-at-a-time over impact-ordered postings, with early termination once a
-- budget of postings is spent.

-- The more pages there are, the more of them nearly tie. This doubles with sixteen times as many.
CREATE FUNCTION budget_growth() RETURNS float8 STABLE RETURN
    greatest(document_count()::float8 / 50000, 1) ^ 0.25;

-- How many postings may bring in documents.
CREATE FUNCTION posting_budget() RETURNS integer STABLE RETURN 12000 * sqrt(budget_growth());

-- How many documents are scored exactly. Where all postings were read, their sums are nearly exact
-- already, and a fifth as many will do.
CREATE FUNCTION candidate_budget() RETURNS integer STABLE RETURN 200 * budget_growth();

-- How many documents may be tested against filters and phrases.
CREATE FUNCTION check_budget() RETURNS integer STABLE RETURN 2000 * budget_growth();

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

-- Documents by the sum of their impacts, less the penalty for missing words.
--
-- Blocks are read in order of what they can add, after those of a phrase's words, the rarest first.
-- The postings within the budget bring in documents. Up to twelve times as many only add to these,
-- at a tenth of the cost (the "continue" strategy). So does a posting that a test turns away, and
-- so a filter or a phrase has more of them read. With `among`, only those documents are brought in.
CREATE FUNCTION retrieve_candidates(
    query parsed_query, query_terms query_term[], among integer[], budget bigint,
    max_documents bigint)
RETURNS TABLE (id integer, impact_sum float8, has_all boolean, cut_short boolean)
STABLE BEGIN ATOMIC
    WITH block AS MATERIALIZED (
        SELECT address, start, size, weight, bit, before_bits, after_bits, of_anchors,
               sum(size * CASE WHEN before_bits | after_bits <> 0 OR among IS NOT NULL
                               THEN 0.125::float8 ELSE 1 END)
               OVER (ORDER BY CASE WHEN bit & query.required_bits <> 0 THEN -weight END,
                              weight * impact_of(best) DESC ROWS UNBOUNDED PRECEDING) AS spent
        FROM posting_scans(query, query_terms), posting_blocks(term, 12 * budget)
        WHERE NOT of_anchors OR bit & query.required_bits <> 0 OR before_bits | after_bits = 0
    ), within_budget AS MATERIALIZED (
        SELECT document_of(posting) AS id, impact_of(posting) * weight AS score,
               -- Boilerplate can hold a phrase, and anchor text cannot. For other words it is the
               -- reverse.
               CASE WHEN CASE bit & query.required_bits WHEN 0 THEN is_boilerplate(posting)
                         ELSE of_anchors END THEN 0 ELSE bit END AS bit
        FROM block, read_block(address, start, size)
        WHERE spent <= budget
          AND (of_anchors OR (before_bits = 0 OR posting & before_bits <> 0)
                             AND (after_bits = 0 OR posting & after_bits <> 0))
          -- IS TRUE makes it a hashed test, whatever the planner guesses of the sizes.
          AND (among IS NULL OR (document_of(posting) IN (SELECT unnest(among))) IS TRUE)
    ), past_budget AS (
        SELECT document_of(posting), impact_of(posting) * weight, bit
        FROM block, read_block(address, start, size)
        WHERE spent > budget AND spent <= 12 * budget AND query.keywords > 1
          AND bit & query.required_bits = 0
          AND (document_of(posting) IN (SELECT id FROM within_budget)) IS TRUE
    ), unread AS MATERIALIZED (
        SELECT count(*) > 0 AS cut_short, coalesce(bit_or(bit), 0) AS bits FROM block
        WHERE spent > budget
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

-- The documents worth scoring exactly, which are in search and pass the filters and phrases, for a
-- page of results that ends at rank `shown`. Duplicates come on top of the number wanted.
CREATE FUNCTION select_candidates(
    query parsed_query, query_terms query_term[], shown integer, widening integer DEFAULT 1,
    OUT chosen integer[], OUT with_all_words integer)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    max_widening constant integer := 16;
    unlimited constant float8 := 2 ^ 30;
    is_selective constant boolean := query.phrases <> '{}' OR query.has_filters;
    -- A query of more than four words shares its budget among more, and gets up to five times it.
    budget constant bigint := least(unlimited, posting_budget()::float8 * widening
        * greatest(shown / 100.0, 1) * least(greatest(query.keywords / 4.0, 1) ^ 2, 5));
    is_exhaustive constant boolean := budget >= (
        SELECT sum(postings) / CASE WHEN query.required_bits = 0 THEN 1.2 ELSE 8 END
        FROM unnest(query.words) WHERE bit <> 0 OR NOT stopword);
    wanted constant integer := greatest(2 * shown, candidate_budget()
        / CASE WHEN NOT is_exhaustive THEN 1 WHEN query.required_bits = 0 THEN 5 ELSE 8 END);
    max_tied constant integer := greatest(3 * candidate_budget(), wanted);
    near_tie constant float8 := CASE WHEN is_exhaustive THEN 0.995 ELSE 0.98 END;
    max_retrieved constant bigint := least(unlimited,
        greatest(widening * 3.0 * wanted, CASE WHEN is_selective THEN check_budget() END));
    among integer[];
    retrieved integer[];
    scores float8[];
    complete boolean[];
    threshold float8;  -- the impact sum of the last page that is to be shown
    cut_short boolean;
    has_enough boolean := false;
    candidate record;
    originals integer := 0;
BEGIN
    chosen := '{}';
    with_all_words := 0;
    IF query.words = '{}' THEN
        IF query.has_filters THEN
            chosen := list_by_votes(query, wanted);
        END IF;
        RETURN;
    END IF;
    IF is_selective THEN
        among := filtered_documents(query);
    END IF;
    SELECT array_agg(id), array_agg(impact_sum), array_agg(has_all), bool_or(found.cut_short)
    INTO retrieved, scores, complete, cut_short
    FROM retrieve_candidates(query, query_terms, among, budget, max_retrieved) found;

    FOR candidate IN SELECT * FROM admitted(retrieved, query) LOOP
        -- Impacts cannot tell near ties apart, so those are kept, up to a limit.
        has_enough := originals >= CASE WHEN scores[candidate.nth] >= near_tie * threshold
                                        THEN max_tied ELSE wanted END;
        EXIT WHEN has_enough;
        CONTINUE WHEN candidate.is_duplicate AND cardinality(chosen) - originals >= wanted;
        chosen := chosen || candidate.id;
        IF NOT candidate.is_duplicate THEN
            originals := originals + 1;
            with_all_words := with_all_words + complete[candidate.nth]::integer;
        END IF;
        IF originals <= greatest(shown, 1) THEN
            threshold := scores[candidate.nth];
        END IF;
    END LOOP;

    -- Too few may have passed. Or the two or three words of a short query may meet only on pages
    -- where none of them stands out. Then try again with wider budgets.
    IF widening < max_widening AND NOT has_enough
            AND (cardinality(retrieved) = max_retrieved AND originals NOT BETWEEN shown AND wanted
                 OR originals < shown AND coalesce(cut_short, NOT is_exhaustive))
        OR widening = 1 AND cut_short AND query.keywords <= 3 AND with_all_words < shown
           AND query.required_bits = 0
           AND (SELECT min(postings) FROM unnest(query.words)) > budget / 4
    THEN
        SELECT * INTO chosen, with_all_words
        FROM select_candidates(query, query_terms, shown, 4 * widening);
    END IF;
END $$;

-- Whether some page has these words in a row.
CREATE FUNCTION phrase_occurs(words text) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
DECLARE
    parsed parsed_query := parse_query('"' || replace(words, '"', ' ') || '"');
BEGIN
    RETURN (select_candidates(parsed, parsed.terms, shown => 0)).chosen <> '{}';
END $$;
