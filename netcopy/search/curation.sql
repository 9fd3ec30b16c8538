-- Pins and boosts, which curation/ stores. Synonyms are in word_variants.sql.

-- What the queries that a pin answers share: their stems, in any order, less stop words and filters.
CREATE FUNCTION query_key(typed text) RETURNS text STABLE RETURN (
    SELECT coalesce(string_agg(DISTINCT stem, ' ' ORDER BY stem) FILTER (WHERE NOT is_stop),
                    string_agg(DISTINCT stem, ' ' ORDER BY stem))
    FROM (
        SELECT stem_of(spelling, 'english') COLLATE "C", is_stopword(spelling, 'english_stem')
        FROM parse_clauses(typed), unnest(tokens_of(value)) token, spelling_of(token) spelling
        WHERE field IS NULL AND NOT negated) word (stem, is_stop));

-- In their order. A pin follows its page's redirects, and yields to the query's filters.
CREATE FUNCTION pinned_documents(typed text, query parsed_query) RETURNS integer[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    ids integer[];
BEGIN
    IF query.by_date OR NOT EXISTS (SELECT FROM pin) THEN
        RETURN '{}';
    END IF;
    ids := ARRAY(
        SELECT document.id FROM pin, final_page(page_key) page JOIN document ON page_id = page.id
        WHERE pin.query_key = (SELECT query_key(typed)) ORDER BY pinned_at);
    RETURN ARRAY(SELECT id FROM admitted(ids, query));
END $$;

-- More than any page can earn, and more for an earlier pin.
CREATE FUNCTION pin_score(id integer, pinned integer[]) RETURNS float8 IMMUTABLE RETURN
    coalesce(pin_weight() * (cardinality(pinned) + 1 - array_position(pinned, id)), 0);

CREATE FUNCTION has_boosts() RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (SELECT FROM path_boost) OR EXISTS (SELECT FROM seed WHERE options ? 'boost');
END $$;

-- That of the longest path which a document is at or under, or else its seed's.
CREATE FUNCTION boost_of(of_document integer) RETURNS float8 LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT coalesce(
            (SELECT factor FROM path_boost, substring(page.url FROM '//[^/]*(.*)') target
             WHERE path_boost.site = site.name AND starts_with(target, path)
               AND (right(path, 1) = '/' OR substr(target, length(path) + 1, 1) IN ('', '/', '?'))
             ORDER BY length(path) DESC LIMIT 1),
            (SELECT (options -> 'boost')::float8 FROM seed WHERE seed.id = seed_id), 1)
        FROM document JOIN page ON page.id = page_id JOIN site ON site.id = page.site_id
        WHERE document.id = of_document);
END $$;
