-- Splits a query into tokens, by the rules that parse/tokenizer.py applies to pages. A property
-- test keeps the two equal.

-- By code point, so that no locale can change them.
CREATE FUNCTION letters() RETURNS text IMMUTABLE RETURN
    '0-9A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u02af\u0300-\u0373\u0386\u0388-\u0556\u0560-\u0588'
    '\u0591-\u05bd\u05d0-\u05f2\u0620-\u0669\u066e-\u06d3\u06d5-\u0963\u0966-\u0dff\u0f40-\u0fbc'
    '\u10a0-\u135f\u13a0-\u166c\u1800-\u1fff\u2c00-\u2dff\ua000-\uabff\U00010000-\U0001cfff';

-- Scripts that put no spaces between words. Their runs are indexed as overlapping bigrams.
CREATE FUNCTION unspaced() RETURNS text IMMUTABLE RETURN
    '\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3041-\u30fa\u30fc-\u30ff\u3400-\u4dbf'
    '\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff';

-- Words and identifiers as typed. `os.path`, `C++`, `C#` and the option `-i` are one token each.
CREATE FUNCTION tokens_of(phrase text) RETURNS text[] IMMUTABLE RETURN ARRAY(
    SELECT CASE WHEN run[1] IS NULL THEN run[2] ELSE substr(run[1], bigram, 2) END
    FROM regexp_matches(normalize(phrase, NFKC),
        '([' || unspaced() || ']+)|((?:(?<![^\s(\[|,"''`‘“])-(?=[A-Za-z]))?'
        || '[_' || letters() || ']+(?:\.[_' || letters() || ']+)*'
        || '(?:\+\+(?=[0-9])|(?:\+\+|#)(?![_' || letters() || ']))?)',
        'g') WITH ORDINALITY AS found (run, nth),
        generate_series(1, greatest(length(run[1]) - 1, 1)) bigram
    ORDER BY nth, bigram);

CREATE FUNCTION max_word_length() RETURNS integer IMMUTABLE RETURN 80;

-- Case folding, and the limit on a word's length.
CREATE FUNCTION spelling_of(token text) RETURNS text IMMUTABLE RETURN
    left(lower(token COLLATE "und-x-icu"), max_word_length()) COLLATE "default";

-- The parts of an identifier: snake_case, camelCase or dotted. A number has none:
-- 3.14 is not about 14.
CREATE FUNCTION parts_of(token text) RETURNS text[] IMMUTABLE RETURN
    CASE WHEN token ~ '^[0-9.]+$' THEN '{}' ELSE array_remove(regexp_split_to_array(token,
        '[._-]|(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})'), '')
    END;
