-- Accent folding, Snowball stemming and stop words, whose lists are those of PostgreSQL.
--
-- A word is a token in lower case. A term is what all forms of a word share: a hash of the stem.
-- Only these functions make terms, for pages and queries alike.

CREATE FUNCTION unaccented(word text) RETURNS text IMMUTABLE RETURN
    CASE WHEN octet_length(word) = length(word) THEN word
    ELSE replace(replace(replace(translate(
        normalize(regexp_replace(normalize(word, NFKD),
                  '[\u0300-\u036f\u05b0-\u05bd\u064b-\u0652]', '', 'g'), NFC),
        'øłđħıς', 'oldhiσ'), 'ß', 'ss'), 'æ', 'ae'), 'œ', 'oe') END;

-- A number, a name from a program, or a command's option.
CREATE FUNCTION is_identifier(word text) RETURNS boolean IMMUTABLE RETURN
    octet_length(word) = length(word) AND word COLLATE "C" ~ '[0-9_.+#-]';

CREATE FUNCTION is_version_number(word text) RETURNS boolean IMMUTABLE RETURN
    word LIKE 'v%' AND word COLLATE "C" ~ '^v[0-9]+(\.[0-9]+)+$';

-- An identifier has no endings, and `v7.3.9` is `7.3.9`.
CREATE FUNCTION stem_of(word text, stemmer regdictionary) RETURNS text IMMUTABLE RETURN unaccented(
    CASE WHEN word COLLATE "C" !~ '[0-9_.+#-]' THEN coalesce((ts_lexize(stemmer, word))[1], word)
         WHEN is_version_number(word) THEN substr(word, 2)
         ELSE word END);

CREATE FUNCTION is_stopword(word text, stop_list regdictionary) RETURNS boolean IMMUTABLE RETURN
    octet_length(word) <= 24 AND ts_lexize(stop_list, word) = '{}';

-- Verbs that frame a question, and say next to nothing of its subject.
CREATE FUNCTION is_light_verb(word text) RETURNS boolean IMMUTABLE RETURN
    word = ANY ('{find, get, give, go, let, make, need, put, see, take, tell, want}'::text[]);

-- The low six bits of a word's id tell the spellings of a term apart.
CREATE FUNCTION term_of_word(id bigint) RETURNS bigint IMMUTABLE RETURN id & ~63::bigint;

CREATE FUNCTION hashed_term(word text) RETURNS bigint IMMUTABLE RETURN
    term_of_word(hashtextextended(word COLLATE "C", 0));

-- Each language has its own terms, so that the German stem of `pointer` finds no English `point`.
-- Identifiers belong to none.
CREATE FUNCTION term_of(stem text, language text) RETURNS bigint IMMUTABLE RETURN
    hashed_term(CASE WHEN is_identifier(stem) THEN stem ELSE language || ' ' || stem END);

-- The English stems of a word or name, whether or not any page has it: the key of an association.
CREATE FUNCTION stem_phrase(words text[]) RETURNS text STABLE RETURN (
    SELECT string_agg(stem_of(word, 'english'), ' ' ORDER BY nth)
    FROM unnest(words) WITH ORDINALITY AS listed (word, nth));
