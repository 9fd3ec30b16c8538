-- The candidates of a query with `sort:date`. A date says nothing of relevance, so they must have
-- all the query's words.

CREATE FUNCTION with_all_words(query parsed_query, among integer[]) RETURNS integer[] STABLE
RETURN ARRAY(
    SELECT id
    FROM retrieve_candidates(query, query.terms, among, 4 * posting_budget(), 2 * check_budget())
    WHERE has_all);

CREATE FUNCTION newest_matches(query parsed_query, wanted integer) RETURNS integer[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    among constant integer[] := filtered_documents(query);
    ids integer[];
BEGIN
    IF query.words = '{}' THEN
        ids := coalesce(among, ARRAY(
            SELECT id FROM document WHERE dated_at < coalesce(query.before, 'infinity')
            ORDER BY dated_at DESC LIMIT 20000 + wanted));
    ELSIF query.is_remote THEN
        ids := ARRAY(
            SELECT id FROM remote_candidates(query, query.terms, 2 * wanted, true) WHERE has_all);
        IF awaits_answers() THEN RETURN '{}'; END IF;
    ELSE
        ids := with_all_words(query, among);
    END IF;
    -- Common words are on more pages than were retrieved, and so on some of the newest too.
    IF query.words <> '{}' AND NOT query.is_remote
        AND (cardinality(ids) > check_budget() OR query.postings > 4 * posting_budget())
    THEN
        ids := ids || with_all_words(query, ARRAY(
            SELECT id FROM document WHERE among IS NULL OR (id IN (SELECT unnest(among))) IS TRUE
            ORDER BY dated_at DESC LIMIT check_budget()));
    END IF;
    IF ids = '{}' THEN
        ids := (select_candidates(query, query.terms, first_depth())).chosen[:first_depth()];
    END IF;
    ids := ARRAY(SELECT id FROM document WHERE id = ANY (ids) ORDER BY dated_at DESC, id);
    RETURN ARRAY(
        SELECT found.id FROM admitted(ids, query) found
        WHERE NOT is_duplicate OR NOT EXISTS (
            SELECT FROM document copy JOIN document original
                ON original.page_id = coalesce(copy.current_id, copy.original_id),
                        admitted(ARRAY[original.id], query)
            WHERE copy.id = found.id AND original.id <> found.id AND original.id = ANY (ids))
        LIMIT wanted);
END $$;
