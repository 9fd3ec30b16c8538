-- Spelling correction, by a noisy channel model: a correction is judged by how likely the typo is,
-- and by how well the corrected query is answered on the sites that it searches.
--
-- As in Norvig's corrector, the Damerau-Levenshtein edits of a word are generated and looked up in
-- the lexicon, but with a wildcard in place of an alphabet.

-- The patterns at edit distance 1 from those given, where ? stands for any letter.
CREATE FUNCTION edits1(patterns text[], from_letter integer)
RETURNS text[] IMMUTABLE RETURN ARRAY(
    SELECT DISTINCT left(pattern, at - 1) || rest
    FROM unnest(patterns) pattern, generate_series(from_letter, length(pattern) + 1) at,
    unnest(ARRAY[
        substr(pattern, at + 1),  -- deletion
        '?' || substr(pattern, at),  -- insertion
        '?' || substr(pattern, at + 1),  -- substitution
        substr(pattern, at + 1, 1) || substr(pattern, at, 1) || substr(pattern, at + 2)  -- swap
    ]) rest);

-- The lexicon's words at edit distance 1 from a typed one or, for a long word without any, at 2.
CREATE FUNCTION similar_words(typed text)
RETURNS TABLE (spelling text, plain text, postings bigint, is_english boolean, is_stop_term boolean)
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_column
DECLARE
    original constant text[] := ARRAY[unaccented(typed)];
BEGIN
    IF length(typed) NOT BETWEEN 3 AND 40 OR typed ~ ('[0-9' || unspaced() || ']') THEN
        RETURN;
    END IF;
    FOR distance IN 1..CASE WHEN length(typed) BETWEEN 8 AND 24 THEN 2 ELSE 1 END LOOP
        RETURN QUERY
        SELECT spelling, plain, sum(size), bool_or(language = 'en'),
               bool_or(EXISTS (SELECT FROM words_of(term) WHERE stopword))
        FROM (
            SELECT DISTINCT spelling, plain, language, term_of_word(id) AS term
            -- Two edits are tried only from the third letter on, which keeps the index scans short.
            FROM unnest(CASE distance WHEN 1 THEN edits1(original, 1)
                        ELSE edits1(edits1(original, 3), 3) END) pattern,
                 split_part(pattern, '?', 1) prefix,
                 translate(replace(pattern, '_', '\_'), '?', '_') as_like, LATERAL (
                SELECT * FROM words_starting(prefix, length(pattern))
                WHERE plain LIKE as_like AND plain <> original[1] AND language <> ''
                OFFSET 0  -- one range scan for each pattern, rather than a join with all words
            ) near WHERE may_see_word(id)
        ) found, posting_lists(term)
        WHERE NOT of_anchors GROUP BY spelling, plain HAVING sum(size) > 0;
        EXIT WHEN FOUND;
    END LOOP;
END $$;

-- From 0 to 1. A 1 is a slip that hardly ever makes another real word: two letters swapped, or one
-- doubled or not. A letter left out is next, and a wrong first letter is rare.
CREATE FUNCTION typo_likelihood(typed text, meant text) RETURNS float8 IMMUTABLE RETURN
    CASE WHEN regexp_replace(typed, '(.)\1', '\1', 'g') = regexp_replace(meant, '(.)\1', '\1', 'g')
           OR ARRAY(SELECT string_to_table(typed, NULL) ORDER BY 1)
              = ARRAY(SELECT string_to_table(meant, NULL) ORDER BY 1) THEN 1
         WHEN length(meant) > length(typed) THEN 0.8
         ELSE 0.5 END
    * CASE WHEN left(typed, 1) = left(meant, 1) THEN 1 ELSE 0.6 END;

-- Whether a word, or one that it is an English inflection of, is in WordNet or the model's
-- vocabulary.
CREATE FUNCTION is_real_word(typed text) RETURNS boolean STABLE RETURN
    EXISTS (
        SELECT FROM (
            SELECT typed
            UNION
            SELECT regexp_replace(typed, ending || '$', base) FROM (VALUES
                ('s', ''), ('(s|x|z|ch|sh|o)es', '\1'), ('i(es|ed|er|est|ly)', 'y'),
                ('(ed|ing|ers?|est|ly|ness|able)', ''), ('(ed|ing|ers?|est|able)', 'e'),
                ('(.)\1(ed|ing|ers?|est)', '\1')) inflection (ending, base)) form (word)
        WHERE length(word) > 2 AND (
            (SELECT is_general FROM word_vector
             WHERE spelling = word AND (word = typed OR length(word) > 4))
            OR (SELECT strpos(words, ' ' || word || ' ') > 0 FROM dictionary
                WHERE initial = left(word, 1))));

-- Whether two words of one length differ in a vowel for a vowel, or a key for its neighbour.
CREATE FUNCTION is_likely_substitution(typed text, meant text) RETURNS boolean IMMUTABLE RETURN
    EXISTS (
        SELECT FROM unnest(string_to_array(typed, NULL), string_to_array(meant, NULL)) pair (a, b),
                    (VALUES ('qwertyuiop asdfghjkl zxcvbnm')) keyboard (keys)
        WHERE a <> b
          AND (a || b ~ '^[aeiou]+$' OR strpos(keys, a || b) + strpos(keys, b || a) > 0));

-- Whether a word has three letters in a row that no word of the dictionary has.
CREATE FUNCTION has_unknown_trigram(typed text) RETURNS boolean STABLE RETURN EXISTS (
    SELECT FROM generate_series(1, length(typed)) start WHERE NOT EXISTS (
        SELECT FROM dictionary WHERE strpos(words, substr(' ' || typed || ' ', start, 3)) > 0));

-- Whether a word is a real one with a prefix, as many that no dictionary lists are: `unpatched`.
CREATE FUNCTION is_prefixed_word(typed text) RETURNS boolean STABLE RETURN EXISTS (
    SELECT FROM unnest('{anti, auto, de, dis, mis, multi, non, over, pre, re, sub, un, under, up}'
                       ::text[]) prefix
    WHERE starts_with(typed, prefix) AND length(typed) >= length(prefix) + 3
      AND is_real_word(substr(typed, length(prefix) + 1)));

-- Whether enough pages have this very spelling: a rare one may share the term of a common word, as
-- `redos` does. It is estimated from the spellings that come first on some pages of its term.
CREATE FUNCTION is_common_spelling(meant text) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
DECLARE
    enough constant integer := least(document_count() / 600, 5);
BEGIN
    RETURN enough = 0 OR enough <= (
        SELECT coalesce(sum(document_frequency(term) * share), 0)
        FROM words_spelled(meant) word, term_of_word(word.id) term, LATERAL (
            SELECT avg((form_of(entry_of(entries, term)) = form_of(word.id))::integer) AS share
            FROM term_vector WHERE document_id = ANY (documents_with(term, NULL, NULL, 500))
        ) sampled);
END $$;

-- Whether a word that is in no dictionary is a typo of another beyond much doubt, rather than a
-- name or a word of a language that we have no dictionary of.
CREATE FUNCTION is_surely_typo(typed text, meant text, is_english boolean) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF length(typed) <= 3 THEN
        RETURN false;
    ELSIF typo_likelihood(typed, meant) = 1 THEN
        RETURN true;
    ELSIF NOT (is_english AND EXISTS (SELECT FROM dictionary)) THEN
        RETURN false;
    ELSIF length(meant) > length(typed) THEN
        RETURN true;
    -- A letter is wrong or too many. Many names are that near some rare word (`pydantic`),
    ELSIF length(typed) > 5 THEN
        RETURN NOT is_prefixed_word(typed) AND is_common_spelling(meant);
    END IF;
    -- and most short ones are near a common word (`vite`), so the letter must be a telling one.
    RETURN length(meant) = length(typed) AND is_real_word(meant)
        AND (length(typed) = 5 AND is_likely_substitution(typed, meant) OR has_unknown_trigram(typed))
        AND is_common_spelling(meant);
END $$;

-- Replaces whole words only, in any letter case. It leaves alone the name of an operator, and a
-- filter's value, as in `site:example.org`.
CREATE FUNCTION replace_word(phrase text, old text, new text) RETURNS text IMMUTABLE RETURN
    regexp_replace(phrase COLLATE "und-x-icu",
        '(?<![_' || letters() || '])'
        || '(?<!(?:^|[\s+-])(?:site|filetype|in|lang):\S*)'
        || '(?!(?:' || operator_pattern() || '):)'
        || regexp_replace(old, '[.+]', '\\\&', 'g')
        || '(?![_' || letters() || '])', new, 'gi') COLLATE "default";

-- How well a query is answered by the pages that have one of its words, within its filters. Those
-- that have the other words too count most.
CREATE FUNCTION evidence_for(query text, spelling text) RETURNS float8 LANGUAGE plpgsql STABLE AS $$
DECLARE
    parsed parsed_query := parse_query(query);
    among constant integer[] := CASE WHEN NOT parsed.is_remote THEN filtered_documents(parsed) END;
    budget constant integer := posting_budget() / 2;
    ids integer[];
    sums float8[];
BEGIN
    parsed.required_bits := parsed.required_bits | coalesce(
        (SELECT bit FROM unnest(parsed.words) word WHERE word.spelling = evidence_for.spelling), 0);
    SELECT array_agg(id), array_agg(impact_sum * CASE WHEN has_all THEN 1 ELSE 0.25 END)
    INTO ids, sums FROM retrieve_candidates(parsed, parsed.terms, among, budget, 200);
    RETURN (SELECT sum(sums[nth] / sqrt(row_number)) / parsed.weight FROM (
        SELECT nth, row_number() OVER () FROM admitted(ids, parsed) LIMIT 10) best);
END $$;

-- The query with its typos corrected, or NULL if it has none.
--
-- `sure` corrections are made without asking, and are of words that no page has. The others are
-- also of words that a page or two have, if the correction is far commoner. A real word and a
-- command's option are left alone.
CREATE FUNCTION corrected_query(query text, parsed parsed_query, sure boolean) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    max_typos constant integer := 4;
    max_trials constant integer := 6;
    max_postings constant integer := 2;  -- of a word that may be a typo
    min_ratio constant integer := 20;  -- the correction is more than this many times as common
    corrected text := query;
    typo record;
    meant record;
BEGIN
    FOR typo IN
        SELECT spelling, postings, ordinality FROM unnest(parsed.words) WITH ORDINALITY
        WHERE bit <> 0 AND NOT stopword AND NOT starts_with(spelling, '-')
          AND CASE WHEN sure THEN terms = '{}' AND NOT is_literal ELSE postings <= max_postings END
          AND NOT is_real_word(spelling)
        LIMIT max_typos
    LOOP
        CONTINUE WHEN EXISTS (
            SELECT FROM unnest(parsed.terms) WHERE word_number = typo.ordinality AND is_synonym);
        -- It may be written another way: as a part of a compound, joined or split.
        CONTINUE WHEN typo.postings = 0 AND (
            EXISTS (SELECT FROM unnest(parsed.terms)
                    WHERE word_number = typo.ordinality AND next_term IS NULL)
            OR EXISTS (SELECT FROM splits_of(unaccented(typo.spelling)) WHERE phrase_occurs(
                           overlay(typo.spelling PLACING ' ' FROM cut + 1 FOR 0))));
        SELECT spelling, plain, is_english INTO meant FROM (
            SELECT * FROM similar_words(typo.spelling),
                          typo_likelihood(unaccented(typo.spelling), plain) likelihood
            WHERE postings > min_ratio * typo.postings
              -- Most abbreviations are one letter away from some stop word, but `teh` is `the`.
              AND (length(typo.spelling) > 3 OR NOT is_stop_term OR likelihood > 0.5)
            ORDER BY likelihood * ln(1 + postings) DESC, spelling LIMIT max_trials
        ) trial, evidence_for(replace_word(corrected, typo.spelling, spelling), spelling) evidence
        WHERE evidence > 0 ORDER BY likelihood * evidence DESC, spelling LIMIT 1;
        CONTINUE WHEN NOT FOUND;
        IF NOT sure OR is_surely_typo(unaccented(typo.spelling), meant.plain, meant.is_english) THEN
            corrected := replace_word(corrected, typo.spelling, meant.spelling);
        END IF;
    END LOOP;
    RETURN nullif(corrected, query);
END $$;

-- The settings have the same reasons as those of search().
CREATE FUNCTION public.did_you_mean(query text) RETURNS text
LANGUAGE plpgsql STABLE STRICT SECURITY DEFINER
SET search_path = netcopy_private, pg_temp SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off SET enable_memoize = off SET jit = off AS $$
BEGIN
    RETURN corrected_query(query, parse_query(query), sure => false);
END $$;

COMMENT ON FUNCTION public.did_you_mean IS
    'The query with unknown or very rare words replaced by far commoner ones nearby; else NULL.';

-- name: did_you_mean
-- A better spelling of a query; empty if there is none.
SELECT coalesce(did_you_mean(%s), '')
