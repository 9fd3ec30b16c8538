-- Gathers a query's candidates: by its words, by meaning, and by associated terms.
--
-- Retrieval is approximate, so a deeper one may find a page that outscores some already shown. To
-- keep paging from repeating or skipping results, candidates are retrieved for fixed depths, and
-- the ranks up to each depth are filled from its candidates alone.

-- Each is ten times the one before, and the last reaches this rank.
CREATE FUNCTION retrieval_depths(last_rank integer) RETURNS integer[]
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    depths integer[] := ARRAY[first_depth()];
BEGIN
    WHILE depths[cardinality(depths)] < last_rank LOOP
        depths := depths || 10 * depths[cardinality(depths)];
    END LOOP;
    RETURN depths;
END $$;

-- With the versions that would be shown in place of some, which retrieval may have passed over.
CREATE FUNCTION with_preferred_versions(ids integer[], query parsed_query) RETURNS integer[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM document WHERE unversioned_key IS NOT NULL) THEN
        RETURN ids;
    END IF;
    RETURN ids || ARRAY(SELECT id FROM admitted(preferred_versions(ids, query.versions), query));
END $$;

CREATE FUNCTION scored_candidates(parsed parsed_query, meaning bit_planes, last_rank integer)
RETURNS SETOF scored_page LANGUAGE plpgsql STABLE AS $$
DECLARE
    others constant integer := 20;  -- how many each other way may bring
    ids integer[];
    depths integer[];
    depth integer;
    with_all_words integer;
    associated query_term[];
BEGIN
    IF parsed.by_date THEN
        ids := newest_matches(parsed, 2 * greatest(last_rank, first_depth()));
        depths := array_fill(first_depth(), ARRAY[cardinality(ids)]);
        RETURN QUERY SELECT * FROM score_pages(ids, depths, parsed, NULL, meaning);
        RETURN;
    END IF;
    SELECT * INTO ids, with_all_words
    FROM select_candidates(parsed, parsed.terms, first_depth(), meaning);
    IF awaits_answers() THEN RETURN; END IF;
    -- Where a word or two are on enough pages, none that lacks them would be shown. But very
    -- common ones tie on more pages than get their cosines. A phrase is seldom on a page that its
    -- words did not bring.
    IF parsed.keywords > 0 AND parsed.required_bits = 0 THEN
        IF meaning.scale IS NOT NULL AND (
            parsed.length > 2 OR with_all_words < rerank_depth() OR parsed.postings > posting_budget())
        THEN
            ids := ids || nearest_documents(parsed, meaning, others);
        END IF;
        IF parsed.keywords <= 3 AND with_all_words < first_depth() THEN
            associated := nullif(associated_terms(parsed), '{}');
        END IF;
        IF associated IS NOT NULL THEN
            ids := ids || (select_candidates(parsed, associated, shown => 0)).chosen[:others];
        END IF;
    END IF;
    ids := with_preferred_versions(ids, parsed) || parsed.pinned;
    depths := array_fill(first_depth(), ARRAY[cardinality(ids)]);
    FOREACH depth IN ARRAY (retrieval_depths(last_rank))[2:] LOOP
        ids := ids || with_preferred_versions(
            (select_candidates(parsed, parsed.terms, depth)).chosen, parsed);
        depths := depths || array_fill(depth, ARRAY[cardinality(ids) - cardinality(depths)]);
    END LOOP;
    IF awaits_answers() THEN RETURN; END IF;
    RETURN QUERY SELECT * FROM score_pages(ids, depths, parsed, associated, meaning)
    WHERE text_score + prominence_score + anchor_score + synonym_score + related_score > 0
       OR cosine >= min_cosine(parsed.length) OR id = ANY (parsed.pinned);
END $$;

-- The order in which documents are shown, given in order of score with the depths that found them.
CREATE FUNCTION paging_order(ids integer[], depths integer[], last_rank integer) RETURNS integer[]
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    ordered integer[] := '{}';
    depth integer;
BEGIN
    FOREACH depth IN ARRAY retrieval_depths(last_rank) LOOP
        ordered := ordered || ARRAY(
            SELECT id FROM unnest(ids, depths) WITH ORDINALITY AS ranked (id, found_at, nth)
            WHERE found_at <= depth AND id NOT IN (SELECT unnest(ordered))
            ORDER BY nth LIMIT depth - cardinality(ordered));
    END LOOP;
    RETURN ordered;
END $$;
