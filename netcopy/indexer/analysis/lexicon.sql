-- The lexicon: adds the words of new pages to the tables `word` and `compound`.

-- The ids of distinct spellings, in their order. It adds the words that the lexicon lacks.
CREATE FUNCTION learn_words(of_language text, spellings text[])
RETURNS TABLE (ids bigint[], stopwords boolean[])
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
#variable_conflict use_column
DECLARE
    stemmer regdictionary := (SELECT stemmer FROM language WHERE code = of_language);
    stop_list regdictionary := (SELECT stop_list FROM language WHERE code = of_language);
BEGIN
    PERFORM lock_lexicon();
    RETURN QUERY
    WITH given AS MATERIALIZED (
        -- Most spellings are identifiers that are their own stems, and need no look-up.
        SELECT nth, typed, is_identifier(typed) AND NOT is_version_number(typed) AS unlisted
        FROM (SELECT unnest(spellings), generate_subscripts(spellings, 1)) listed (typed, nth)
    ), looked_up AS MATERIALIZED (
        SELECT nth, typed, term, is_stopword(typed, stop_list) AS stopword, known_id, last_id
        FROM given, LATERAL (
            SELECT term_of(stem, of_language) AS term
            FROM (SELECT stem_of(typed, stemmer) OFFSET 0) stemmed (stem)
            OFFSET 0  -- stem and hash once, not at each use
        ) hashed, LATERAL (
            SELECT max(id) FILTER (WHERE spelling = typed) AS known_id, max(id) AS last_id
            FROM words_of(term)) forms
        WHERE NOT unlisted
    ), numbered AS MATERIALIZED (
        -- The spellings after a term's 62nd share one id.
        SELECT *, coalesce(known_id, term + least(63, coalesce(last_id - term, 0) + row_number()
            OVER (PARTITION BY term, known_id IS NULL ORDER BY typed COLLATE "C"))) AS id
        FROM looked_up
    ), added AS (
        INSERT INTO word
        SELECT id, stopword, typed, nullif(unaccented(typed), typed), of_language
        FROM numbered WHERE known_id IS NULL ORDER BY nth
        RETURNING *
    ), compounds AS (
        INSERT INTO compound SELECT id, plain, four_grams(plain)
        FROM added, coalesce(without_accents, spelling) plain
        WHERE language = ANY (compounding_languages()) AND length(plain) >= 7)
    SELECT array_agg(id ORDER BY nth), array_agg(stopword ORDER BY nth) FROM (
        SELECT nth, id, stopword FROM numbered
        UNION ALL SELECT nth, hashed_term(typed), false FROM given WHERE unlisted) answered;
END $$;

CREATE FUNCTION list_identifiers(spellings text[]) RETURNS void BEGIN ATOMIC
    SELECT lock_lexicon();
    INSERT INTO word SELECT id, false, typed, nullif(unaccented(typed), typed), ''
    FROM unnest(spellings) typed, term_of(typed, NULL) id
    WHERE typed !~ '^[0-9.]+$' AND (SELECT true FROM word WHERE word.id = id.id LIMIT 1) IS NULL;
END;

-- name: learn_words
-- Word ids and stop word flags for spellings in a language, which are given between spaces.
SELECT array_send(ids) AS ids, array_send(stopwords) AS stopwords
FROM learn_words(%s, string_to_array(%s, ' '))

-- name: list_identifiers
-- Adds prominent identifiers to the lexicon, for completions and the view `keywords`.
SELECT list_identifiers(%b)
