-- The query language: words, prefixes, "phrases", -negation, OR, intitle:, filters and sort:.
--
-- parse_query() splits the text into clauses, the clauses into words, and finds each word's terms.
-- Each word that a page should have gets a bit, so "has all the words" is a test of a bit mask.

CREATE FUNCTION operator_pattern() RETURNS text IMMUTABLE RETURN
    '\+?site|\+?filetype|\+?in|intitle|lang|after|since|before|sort';

-- A query's clauses. Those joined by OR share a group. A group is required if it has a phrase or
-- `intitle:`. In a question of more than ten plain words, quotation marks are only punctuation.
CREATE FUNCTION parse_clauses(typed text)
RETURNS TABLE (
    or_group bigint, negated boolean, field text, value text, quoted boolean, required boolean,
    has_or boolean)
STABLE BEGIN ATOMIC
    WITH piece AS (
        SELECT nth, part[1] IS NOT NULL AS negated, lower(part[2]) AS field,
               coalesce(part[3], part[4]) AS value, part[3] IS NOT NULL AS quoted,
               part = '{NULL, NULL, NULL, OR}' AND nth > 1 AND lead(nth) OVER () > 0 AS is_or
        FROM regexp_matches(
            regexp_replace(translate(left(typed, 2000), '“”„«»', '"""""'),
                '[\u00a0\u2000-\u200a\u3000]', ' ', 'g'),
            '(?:(?<!\S)(-)(?=[^\s-]))?(?:(' || operator_pattern() || '):)?'
            '(?:"([^"]*)"?|([^\s"]+))', 'gi'
        ) WITH ORDINALITY AS found (part, nth)
    ), linked AS (
        SELECT *, coalesce(lag(is_or) OVER (ORDER BY nth), false) AS follows_or FROM piece
    ), grouped AS (
        SELECT *, count(*) FILTER (WHERE NOT follows_or) OVER (ORDER BY nth) AS or_group,
            count(*) FILTER (WHERE NOT (quoted OR negated) AND field IS NULL) OVER () > 10 AS long
        FROM linked WHERE is_or IS NOT TRUE)
    SELECT or_group, negated, field, value, quoted,
           bool_or((quoted AND NOT long OR field = 'intitle') IS TRUE) OVER (PARTITION BY or_group),
           count(*) FILTER (WHERE NOT negated) OVER (PARTITION BY or_group) > 1
    FROM grouped ORDER BY nth;
END;

-- Whether `-word` is a command's option, rather than a word to leave out. One letter or digit
-- always is. Two letters are if any page has that option, or they make a stop word. A longer word
-- is if a page has it after the word before, as in `java -jar`. Punctuation after it, and a value
-- as in `-o=json`, are no part of its name.
CREATE FUNCTION is_option(before text, typed text) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
DECLARE
    name constant text := regexp_replace(typed, '([=<\[].*|[]),.:;?!`''’]+)$', '');
BEGIN
    IF name ~ '^[A-Za-z0-9]$'
        OR length(name) = 2 AND (look_up_word(spelling_of(name))).stopword
    THEN
        RETURN true;
    ELSIF (look_up_word(spelling_of('-' || name))).terms = '{}' THEN
        RETURN false;
    END IF;
    RETURN length(name) = 2 OR before IS NOT NULL AND phrase_occurs(before || ' -' || name);
END $$;

-- The words of a clause. An identifier that the index knows is searched whole, and its parts are
-- optional. Another is searched by its parts, unless it is meant `literally`. With `is_prefix`,
-- the last word may go on. The only part of `v7.3.9` is `7.3.9`.
CREATE FUNCTION clause_words(clause text, literally boolean, is_prefix boolean)
RETURNS TABLE (
    spelling text, optional boolean, terms bigint[], doc_freq bigint, postings bigint,
    exact_words bigint[], stopword boolean)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    max_tokens constant integer := 60;
    max_parts constant integer := 20;
    tokens constant text[] := CASE
        WHEN clause COLLATE "C" ~ '^[A-Za-z ]+$'  -- the usual, and quicker
        THEN array_remove(string_to_array(clause, ' '), '') ELSE tokens_of(clause) END;
    token text;
    goes_on boolean;
    parts text[];
    found record;
BEGIN
    FOR n IN 1..least(cardinality(tokens), max_tokens) LOOP
        token := tokens[n];
        goes_on := is_prefix AND n = cardinality(tokens);
        spelling := spelling_of(token);
        optional := false;
        found := CASE WHEN goes_on THEN look_up_prefix(spelling) ELSE look_up_word(spelling) END;
        parts := CASE WHEN is_version_number(spelling) THEN ARRAY[substr(spelling, 2)]
                      WHEN token COLLATE "C" !~ '^[A-Z]?[a-z]+$' THEN parts_of(token) END;
        IF literally OR found.terms <> '{}' OR coalesce(parts, '{}') IN ('{}', ARRAY[token]) THEN
            terms := found.terms; doc_freq := found.doc_freq; postings := found.postings;
            exact_words := found.exact_words; stopword := found.stopword;
            RETURN NEXT;
            optional := true;
            CONTINUE WHEN token COLLATE "C" !~ '[._]';
        END IF;
        FOR p IN 1..least(cardinality(parts), max_parts) LOOP
            spelling := spelling_of(parts[p]);
            found := CASE WHEN goes_on AND p = cardinality(parts) AND NOT optional
                          THEN look_up_prefix(spelling) ELSE look_up_word(spelling) END;
            terms := found.terms; doc_freq := found.doc_freq; postings := found.postings;
            exact_words := found.exact_words; stopword := found.stopword;
            RETURN NEXT;
        END LOOP;
    END LOOP;
END $$;

-- Whether a clause is words to look for. So is an operator's value that it cannot take.
CREATE FUNCTION is_text(field text, value text) RETURNS boolean STABLE RETURN CASE
    WHEN field IN ('after', 'since', 'before') THEN date_or_null(value) IS NULL
    WHEN field = 'sort' THEN lower(value) NOT IN ('date', 'relevance')
    ELSE field IS NULL OR field = 'intitle' END;

-- A query with only its filters filled in.
CREATE FUNCTION parse_filters(typed text) RETURNS parsed_query LANGUAGE plpgsql STABLE AS $$
DECLARE
    parsed parsed_query;
BEGIN
    IF strpos(typed, ':') = 0 THEN
        parsed.has_filters := false;
        parsed.by_date := false;
        RETURN parsed;
    END IF;
    SELECT array_agg(site) FILTER (WHERE field = 'site' AND NOT negated),
           array_agg(site) FILTER (WHERE field = '+site' AND NOT negated),
           array_agg(site) FILTER (WHERE field IN ('site', '+site') AND negated),
           array_agg(code) FILTER (WHERE field = 'lang' AND NOT negated),
           array_agg(code) FILTER (WHERE field = 'lang' AND negated),
           array_agg(filetype) FILTER (WHERE field = 'filetype' AND NOT negated),
           array_agg(filetype) FILTER (WHERE field = '+filetype' AND NOT negated),
           array_agg(filetype) FILTER (WHERE field IN ('filetype', '+filetype') AND negated),
           array_agg(collection) FILTER (WHERE field = 'in' AND NOT negated),
           array_agg(collection) FILTER (WHERE field = '+in' AND NOT negated),
           array_agg(collection) FILTER (WHERE field IN ('in', '+in') AND negated),
           max(date) FILTER (WHERE field = 'after' AND NOT negated),
           min(date) FILTER (WHERE field = 'after' AND negated),
           max(date) FILTER (WHERE field = CASE WHEN negated THEN 'before' ELSE 'since' END),
           min(date) FILTER (WHERE field = CASE WHEN negated THEN 'since' ELSE 'before' END),
           count(*) FILTER (WHERE field <> 'sort' OR lower(value) = 'date') > 0,
           count(*) FILTER (WHERE field = 'sort' AND lower(value) = 'date') > 0
    INTO parsed.sites, parsed.also_sites, parsed.not_sites, parsed.languages, parsed.not_languages,
         parsed.filetypes, parsed.also_filetypes, parsed.not_filetypes, parsed.collections,
         parsed.also_collections, parsed.not_collections, parsed.after, parsed.not_after,
         parsed.since, parsed.before, parsed.has_filters, parsed.by_date
    FROM parse_clauses(typed), lower(substring(value FROM '^[^_-]*')) code, date_or_null(value) date,
         normalize_site_filter(CASE WHEN field IN ('site', '+site') THEN value END) site,
         collection_named(CASE WHEN field IN ('in', '+in') THEN value END) collection,
         unnest(filetypes_named(value)) filetype
    WHERE NOT is_text(field, value);
    IF parsed.sites IS NULL THEN
        parsed.sites := parsed.also_sites;
        parsed.also_sites := NULL;
    END IF;
    IF parsed.filetypes IS NULL THEN
        parsed.filetypes := parsed.also_filetypes;
    END IF;
    parsed.collections := coalesce(parsed.collections, parsed.also_collections);
    RETURN parsed;
END $$;

-- Fills in what follows from a query's words. Stop words become optional, unless it has no others,
-- or its phrases have none.
CREATE FUNCTION with_query_terms(parsed parsed_query) RETURNS parsed_query
LANGUAGE plpgsql STABLE AS $$
DECLARE
    words query_word[] := parsed.words;
    keyword_bits bigint := 0;
    stopwords integer := 0;
    heaviest float8;  -- of the words that are not options
    has_plain_words boolean := false;
BEGIN
    FOR n IN 1..cardinality(words) LOOP
        has_plain_words := has_plain_words OR NOT (words[n]).is_literal;
        CONTINUE WHEN (words[n]).stopword;
        keyword_bits := keyword_bits | (words[n]).bit;
        CONTINUE WHEN starts_with((words[n]).spelling, '-');
        heaviest := greatest(heaviest, (words[n]).weight);
    END LOOP;
    FOR n IN 1..cardinality(words) LOOP
        IF starts_with((words[n]).spelling, '-') AND heaviest IS NOT NULL THEN
            words[n].weight := option_weight((words[n]).weight, heaviest);
        ELSIF cardinality(words) >= 4 AND is_light_verb((words[n]).spelling) THEN
            words[n].weight := light_verb_weight() * (words[n]).weight;
        END IF;
        CONTINUE WHEN keyword_bits = 0 OR NOT (words[n]).stopword
            OR (words[n]).bit & parsed.required_bits <> 0
               AND keyword_bits & parsed.required_bits = 0;
        words[n].bit := 0;
        words[n].weight := stopword_weight() * least((words[n]).weight, 1);
        stopwords := stopwords + 1;
    END LOOP;
    parsed.words := words;
    SELECT coalesce(bit_or(bit), 0), sum(weight),
           sum(weight) FILTER (WHERE bit <> 0 OR stopword) / sum(weight)
    INTO parsed.all_bits, parsed.weight, parsed.whole_weight FROM (
        SELECT max(bit) AS bit, max(weight) AS weight, bool_or(stopword) AS stopword
        FROM unnest(words) WITH ORDINALITY
        GROUP BY coalesce(nullif(bit, 0), -ordinality)) each_bit;
    parsed.postings := (SELECT sum(postings) FROM unnest(words) WHERE bit <> 0 OR NOT stopword);
    parsed.keywords := bit_count(parsed.all_bits::bit(64));
    parsed.length := parsed.keywords + stopwords / 2.0;
    parsed.stopword_bits := parsed.required_bits & ~parsed.all_bits;
    parsed.required_bits := parsed.required_bits & parsed.all_bits;
    parsed.terms := ARRAY(
        SELECT ROW(ordinality, unnest(terms), NULL, bit, weight, exact_words,
                   bit <> 0 OR NOT stopword, false)::query_term
        FROM unnest(words) WITH ORDINALITY);
    IF has_plain_words THEN
        parsed.terms := parsed.terms || word_variants(words);
    END IF;
    RETURN parsed;
END $$;

CREATE FUNCTION parse_query(typed text) RETURNS parsed_query LANGUAGE plpgsql STABLE AS $$
DECLARE
    max_words constant integer := 60;  -- each needs a bit; stop words get only the first half
    max_negations constant integer := 30;
    negations integer := 0;
    documents constant bigint := document_count();
    parsed parsed_query := parse_filters(typed);
    words query_word[] := '{}';
    spellings text[] := '{}';
    keys text[] := '{}';  -- a word that is typed again is the same, unless as a prefix or in an OR
    key text;
    group_bits bigint[] := '{}';
    clause record;
    entry record;
    phrase phrase;
    nth integer;
    previous integer;  -- in a required phrase, the word before
    in_phrase integer[];
    last_word text;
BEGIN
    parsed.phrases := '{}';
    parsed.pinned := '{}';
    parsed.is_remote := retrieves_remotely();
    parsed.is_ranking_stale := is_ranking_stale();
    parsed.required_bits := 0;
    FOR clause IN
        SELECT * FROM parse_clauses(typed) WHERE is_text(field, value)
    LOOP
        negations := negations + clause.negated::integer;
        CONTINUE WHEN clause.negated AND negations > max_negations;
        IF clause.negated AND NOT clause.quoted AND clause.field IS NULL
            AND is_option(last_word, clause.value)
        THEN
            clause.negated := false;
            clause.value := '-' || clause.value;
        END IF;
        phrase := ROW(
            clause.or_group, clause.negated, (clause.field = 'intitle') IS TRUE, 0, '{}', '{}');
        previous := NULL;
        in_phrase := NULL;
        FOR entry IN
            SELECT * FROM clause_words(
                clause.value, clause.required OR clause.negated,
                NOT clause.quoted AND clause.value ~ '^[^*]*\*[*),.;?!]*$')
        LOOP
            IF NOT entry.optional THEN
                phrase.terms := phrase.terms || entry.terms;
                phrase.offsets := phrase.offsets
                    || array_fill(phrase.size, ARRAY[cardinality(entry.terms)]);
                phrase.size := phrase.size + 1;
            END IF;
            IF clause.negated
                OR cardinality(words) >= max_words / (CASE WHEN entry.stopword THEN 2 ELSE 1 END)
            THEN
                previous := NULL;
                CONTINUE;
            END IF;

            key := concat(entry.spelling, entry.terms, CASE WHEN clause.has_or THEN clause.or_group END);
            nth := array_position(keys, key);
            IF nth IS NULL THEN
                keys := keys || key;
                spellings := spellings || entry.spelling;
                nth := cardinality(spellings);
                words[nth] := ROW(
                    entry.spelling, entry.terms, entry.exact_words, entry.doc_freq, entry.postings,
                    0, 0, entry.stopword AND NOT clause.has_or, false, 0, 0);
            END IF;
            words[nth].weight := words[nth].weight + idf(entry.doc_freq, documents)
                * CASE WHEN entry.optional THEN identifier_part_weight() ELSE 1 END;
            words[nth].is_literal := words[nth].is_literal OR clause.required OR entry.optional;
            CONTINUE WHEN entry.optional;
            last_word := entry.spelling;

            IF clause.has_or THEN
                group_bits[clause.or_group] := coalesce(group_bits[clause.or_group], 1::bigint << nth);
                words[nth].bit := group_bits[clause.or_group];
            ELSE
                words[nth].bit := 1::bigint << nth;
            END IF;
            CONTINUE WHEN clause.has_or OR NOT clause.required;
            parsed.required_bits := parsed.required_bits | words[nth].bit;
            IF previous IS NOT NULL THEN
                words[nth].before_bits := (
                    SELECT coalesce(bit_or(before_bit(t)), 0) FROM unnest(words[previous].terms) t);
                words[previous].after_bits := (
                    SELECT coalesce(bit_or(after_bit(t)), 0) FROM unnest(entry.terms) t);
            END IF;
            previous := nth;
            in_phrase := in_phrase || nth;
        END LOOP;
        parsed.first_phrase := coalesce(parsed.first_phrase, in_phrase);
        IF phrase.size > 0 AND (clause.required OR clause.negated) THEN
            parsed.phrases := parsed.phrases || phrase;
        END IF;
    END LOOP;
    parsed.words := words;
    parsed.versions := named_versions(spellings, parsed.sites || parsed.also_sites);
    RETURN with_query_terms(parsed);
END $$;
