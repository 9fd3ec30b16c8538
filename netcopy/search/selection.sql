-- Chooses, of the documents that retrieval brings in, those that are worth scoring exactly.

-- How many documents are scored exactly. Fewer will do where all postings were read, or where all
-- the documents have a phrase.
CREATE FUNCTION candidate_budget() RETURNS integer STABLE RETURN 100 * sqrt(budget_growth());

-- How many documents have their meaning added to their impacts, before the best are chosen.
CREATE FUNCTION cosine_budget() RETURNS integer STABLE RETURN
    least(1000 * budget_growth(), document_count() / 25);

-- How many documents may be tested against filters and phrases.
CREATE FUNCTION check_budget() RETURNS integer STABLE RETURN 2000 * budget_growth();

-- What the first pass of search() is likely to give some documents, which come in the order of their
-- scores by words. Only the best get their cosines.
CREATE FUNCTION estimated_scores(
    query parsed_query, ids integer[], by_words float8[], max_cosines bigint, meaning bit_planes,
    is_boosted boolean)
RETURNS TABLE (id integer, nth integer, estimate float8) STABLE BEGIN ATOMIC
    SELECT found.id, nth, (score + coalesce(own, max(own) OVER (ORDER BY score), 0) / 2)
           * CASE WHEN is_boosted THEN coalesce(boost_of(found.id), 0) ELSE 1 END
    FROM (
        SELECT unnest(ids), unnest(by_words), generate_subscripts(ids, 1)
    ) found (id, score, nth) LEFT JOIN LATERAL (
        SELECT meaning_score(cosine, query.length, query.has_vector) FROM (
            SELECT cosine(scale, signs, low_planes, meaning)
            FROM document JOIN page_vector USING (page_id)
            WHERE document.id = found.id AND meaning.scale IS NOT NULL AND nth <= max_cosines
            OFFSET 0  -- index lookups for each document, and one cosine
        ) compared
    ) meant (own) ON true
    ORDER BY 3 DESC, 1;
END;

-- The documents worth scoring exactly, which are in search and pass the filters and phrases, for a
-- page of results that ends at rank `shown`. Duplicates come on top of the number wanted.
-- Those that a narrower try has `rejected` are not tested again.
CREATE FUNCTION select_candidates(
    query parsed_query, query_terms query_term[], shown integer, meaning bit_planes DEFAULT NULL,
    widening integer DEFAULT 1, rejected integer[] DEFAULT '{}',
    OUT chosen integer[], OUT with_all_words integer)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    max_widening constant integer := 16;
    unlimited constant float8 := 2 ^ 30;
    -- OpenSearch applies filters and phrases itself, and finds the best without any budget.
    is_selective constant boolean := NOT query.is_remote
        AND (query.phrases <> '{}' OR query.has_filters OR NOT sees_everything());
    is_boosted constant boolean := has_boosts();
    budget constant bigint :=
        least(unlimited, query_budget(query) * widening * greatest(shown / 100.0, 1));
    is_exhaustive constant boolean := query.is_remote
        OR budget >= query.postings / CASE WHEN query.required_bits = 0 THEN 1.2 ELSE 8 END;
    wanted constant integer := greatest(2 * shown, candidate_budget()
        / CASE WHEN query.required_bits <> 0 THEN 4 WHEN is_exhaustive THEN 2.5 ELSE 1 END);
    max_tied constant integer := greatest(wanted, candidate_budget()
        * CASE WHEN is_exhaustive THEN 6 WHEN query.required_bits <> 0 THEN 1 ELSE 3 END);
    -- Impacts do not know a word's form, which decides among the many pages of one common word.
    near_tie constant float8 :=
        CASE WHEN is_exhaustive THEN 0.995 WHEN query.keywords = 1 THEN 0.95 ELSE 0.98 END;
    max_compared constant bigint := least(unlimited,
        greatest(widening * 3.0 * wanted, CASE WHEN meaning.scale IS NOT NULL THEN cosine_budget() END,
                 CASE WHEN is_boosted THEN check_budget() / 4 END));
    max_retrieved constant bigint :=
        greatest(max_compared, CASE WHEN is_selective THEN check_budget() END);
    among integer[];
    retrieved integer[];
    scores float8[];
    complete boolean[];
    threshold float8;  -- the estimate of the last page that is to be shown
    last_score float8;
    cut_short boolean;
    has_more boolean;  -- than were retrieved
    has_enough boolean := false;
    passing refcursor;  -- a FOR loop would test fifty documents ahead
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
    SELECT array_agg(id) FILTER (WHERE may_pass),
           array_agg(impact_sum / (impact_scale() * query.weight)) FILTER (WHERE may_pass),
           array_agg(has_all) FILTER (WHERE may_pass), bool_or(found.cut_short),
           count(*) = max_retrieved
    INTO retrieved, scores, complete, cut_short, has_more FROM (
        SELECT *, id NOT IN (SELECT unnest(rejected)) AS may_pass
        FROM retrieve_candidates(query, query_terms, among, budget, max_retrieved)
        OFFSET 0  -- test once, not at each use
    ) found;
    IF meaning.scale IS NOT NULL OR is_boosted THEN
        SELECT array_agg(id), array_agg(estimate), array_agg(complete[nth])
        INTO retrieved, scores, complete
        FROM estimated_scores(query, retrieved, scores, max_compared, meaning, is_boosted);
    END IF;

    OPEN passing FOR SELECT * FROM admitted(retrieved, query);
    LOOP
        FETCH passing INTO candidate;
        EXIT WHEN NOT FOUND;
        -- Impacts cannot tell near ties apart, so those are kept, up to a limit. So are the ties
        -- of the last one, or the order in which pages were indexed would choose among them.
        has_enough := originals >= CASE
            WHEN scores[candidate.nth] >= near_tie * threshold THEN max_tied
            WHEN scores[candidate.nth] = last_score THEN 2 * wanted ELSE wanted END;
        EXIT WHEN has_enough;
        last_score := scores[candidate.nth];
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
    CLOSE passing;
    has_enough := has_enough OR originals >= max_tied;
    -- With no document retrieved, no row has said so.
    cut_short := coalesce(cut_short, query.postings > budget AND NOT query.is_remote);

    -- Too few may have passed. Or the two or three words of a short query may meet only on pages
    -- where none of them stands out. Then try again with wider budgets.
    IF widening < max_widening AND NOT has_enough
            AND (has_more AND originals NOT BETWEEN shown AND wanted
                 OR originals < shown AND cut_short)
        OR widening = 1 AND cut_short AND query.keywords <= 3 AND with_all_words < shown
           AND query.required_bits = 0
           AND (SELECT min(postings) FROM unnest(query.words)) > budget / 4
    THEN
        IF NOT has_enough THEN  -- so all were tested
            rejected := rejected || ARRAY(SELECT unnest(retrieved) EXCEPT SELECT unnest(chosen));
        END IF;
        SELECT * INTO chosen, with_all_words
        FROM select_candidates(query, query_terms, shown, meaning, 4 * widening, rejected);
    END IF;
END $$;

-- Whether some page has these words in a row.
CREATE FUNCTION phrase_occurs(words text) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
DECLARE
    parsed parsed_query := parse_query('"' || replace(words, '"', ' ') || '"');
BEGIN
    RETURN (has_remote_client() OR NOT parsed.is_remote)  -- the notifier parses queries too
        AND (select_candidates(parsed, parsed.terms, shown => 0)).chosen <> '{}';
END $$;
