-- Finds words in the lexicon.

-- The spellings of a term.
CREATE FUNCTION words_of(term bigint) RETURNS SETOF word STABLE BEGIN ATOMIC
    SELECT * FROM word WHERE id BETWEEN term AND term + 63;
END;

-- Words are looked up by their plain form, which has no accents.
CREATE VIEW plain_word AS
SELECT id, stopword, spelling, coalesce(without_accents, spelling) AS plain, language FROM word;

CREATE FUNCTION words_spelled(wanted text) RETURNS SETOF plain_word STABLE BEGIN ATOMIC
    SELECT * FROM plain_word WHERE length(plain) = length(wanted) AND plain = wanted;
END;

CREATE FUNCTION words_starting(prefix text, size integer) RETURNS SETOF plain_word
STABLE BEGIN ATOMIC
    SELECT * FROM plain_word
    WHERE length(plain) = size AND plain >= prefix AND plain < prefix || chr(1114111);
END;

-- The words that start with a prefix, but no stop word. The shortest come first, as frequent words
-- are short, and identifiers last.
CREATE FUNCTION completions_of(prefix text) RETURNS SETOF plain_word STABLE BEGIN ATOMIC
    SELECT word.* FROM generate_series(length(prefix), max_word_length()) size, LATERAL (
        SELECT * FROM words_starting(prefix, size) WHERE NOT stopword
        OFFSET 0  -- one range scan for each length, rather than a join with all words
    ) word ORDER BY language = '', size, plain;
END;

-- The terms that a word stands for in the languages of the index, and how many pages have them.
CREATE FUNCTION look_up_word(
    typed text, OUT terms bigint[], OUT doc_freq bigint, OUT postings bigint,
    OUT exact_words bigint[], OUT stopword boolean)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    plain_typed constant text := unaccented(typed);
    stems bigint[];
    in_stop_list boolean;
BEGIN
    -- A few German pages must not make "war" a stop word, if the English ones use it as a keyword.
    SELECT array_agg(term_of(stem, code)), (array_agg(is_stop ORDER BY documents DESC, code))[1]
    INTO stems, in_stop_list FROM (
        SELECT code, documents, stem_of(typed, stemmer::regdictionary) AS stem,
               is_stopword(typed, stop_list::regdictionary) AS is_stop
        FROM language WHERE documents > 0
        OFFSET 0  -- stem once, not at each use
    ) stemmed;
    SELECT array_agg(id), stems || array_agg(term_of_word(id)),
           in_stop_list IS TRUE OR bool_and(word.stopword) FILTER (WHERE spelling = typed) IS TRUE
    INTO exact_words, stems, stopword FROM words_spelled(plain_typed) word;
    exact_words := coalesce(exact_words, stems);  -- an identifier's id is its term
    -- Its own stems come before those of its accented twins.
    SELECT coalesce(array_agg(term ORDER BY array_position(stems, term)), '{}'),
           coalesce(sum(documents), 0), coalesce(sum(size), 0)
    INTO terms, doc_freq, postings FROM (
        SELECT term, sum(list.doc_freq) AS documents, sum(size) AS size
        FROM (SELECT DISTINCT unnest(stems)) stem (term), posting_lists(term) list
        WHERE may_see_term(term) GROUP BY term HAVING sum(size) > 0
    ) posted;
END $$;

-- As look_up_word(), for `word*`. Of the shortest spellings that start so, the commonest terms join
-- the word's own. One letter starts too many, unless its script has no spaces.
CREATE FUNCTION look_up_prefix(
    typed text, OUT terms bigint[], OUT doc_freq bigint, OUT postings bigint,
    OUT exact_words bigint[], OUT stopword boolean)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    max_spellings constant integer := 100;
    max_terms constant integer := 16;
    prefix constant text := unaccented(typed);
    own constant record := look_up_word(typed);
BEGIN
    SELECT own.terms || array_agg(term), greatest(own.doc_freq, max(documents)),
           own.postings + coalesce(sum(size), 0), own.exact_words, own.stopword
    INTO terms, doc_freq, postings, exact_words, stopword FROM (
        SELECT term, sum(list.doc_freq) AS documents, sum(size) AS size FROM (
            SELECT DISTINCT term_of_word(id) FROM (
                SELECT id FROM completions_of(prefix)
                WHERE octet_length(prefix) > 1 AND plain <> prefix
                  AND term_of_word(id) <> ALL (own.terms)
                LIMIT max_spellings) shortest
        ) completion (term), posting_lists(term) list
        WHERE may_see_term(term) GROUP BY term HAVING sum(size) > 0
        ORDER BY 2 DESC, 1 LIMIT max_terms) commonest;
END $$;

-- Languages that write "holiday request" as one word, whose parts should be found too.
CREATE FUNCTION compounding_languages() RETURNS text[] IMMUTABLE RETURN
    '{da, de, fi, hu, nl, no, sv}'::text[];

CREATE FUNCTION four_grams(word text) RETURNS text[] IMMUTABLE RETURN ARRAY(
    SELECT substr(word, start, 4) FROM generate_series(1, length(word) - 3) start);
