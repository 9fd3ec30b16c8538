-- Decodes the tables term_vector and inlink_summary, which the indexer writes.
--
-- An entry of a term vector is one bigint. From the top it has the high 32 bits of its term, 12
-- bits of term frequency, 11 of prominence, 1 for a short symbol (see passages.sql), 2 of tier, and
-- 6 for the spelling that comes first on the page. The entries are sorted, so width_bucket() is a
-- binary search in them.

-- What a term, its words and its entries share. That is enough to tell one page's terms apart.
CREATE FUNCTION term_key(term bigint) RETURNS bigint IMMUTABLE RETURN term >> 32;

-- Where the entry of a term lies, if the document has the term.
CREATE FUNCTION entry_index(entries bigint[], term bigint) RETURNS integer IMMUTABLE RETURN
    width_bucket(term | 4294967295, entries);

CREATE FUNCTION has_term_at(entries bigint[], i integer, term bigint) RETURNS boolean IMMUTABLE
RETURN (term_key(entries[i]) = term_key(term)) IS TRUE;

-- A term's entry, or 0, which decodes to no weight at all.
CREATE FUNCTION entry_of(entries bigint[], term bigint) RETURNS bigint IMMUTABLE RETURN
    CASE WHEN has_term_at(entries, entry_index(entries, term), term)
         THEN entries[entry_index(entries, term)] ELSE 0 END;

-- Weighted by position and boldness. Its square root is stored, to be precise where it is small.
CREATE FUNCTION tf_of(entry bigint) RETURNS float8 IMMUTABLE RETURN
    (((entry >> 20) & 4095) * ((entry >> 20) & 4095))::float8 / 16384;

-- From the title, the URL and headings.
CREATE FUNCTION prominence_of(entry bigint) RETURNS float8 IMMUTABLE RETURN
    ((entry >> 9) & 2047)::float8 / 20;

CREATE FUNCTION make_entry(tf float8, prominence float8) RETURNS bigint IMMUTABLE RETURN
    ((128 * sqrt(tf))::bigint << 20) | ((20 * prominence)::bigint << 9);

CREATE FUNCTION has_short_symbol(entry bigint) RETURNS boolean IMMUTABLE RETURN entry & 256 <> 0;

CREATE FUNCTION is_primary(entry bigint) RETURNS boolean IMMUTABLE RETURN (entry >> 6) & 3 = 1;
CREATE FUNCTION is_secondary(entry bigint) RETURNS boolean IMMUTABLE RETURN (entry >> 6) & 3 = 2;
CREATE FUNCTION is_spam(entry bigint) RETURNS boolean IMMUTABLE RETURN (entry >> 6) & 3 = 3;

-- Whether a term is in nothing but menus and lists of links, which weigh 0.2 at most.
CREATE FUNCTION is_boilerplate_only(entry bigint) RETURNS boolean IMMUTABLE RETURN
    tf_of(entry) < 0.21 AND prominence_of(entry) = 0;

CREATE FUNCTION form_of(entry bigint) RETURNS bigint IMMUTABLE RETURN entry & 63;

-- What anchor text gives a term, from a row of inlink_summary.
CREATE FUNCTION anchor_prominence(words bigint[], prominence real[], term bigint) RETURNS float8
IMMUTABLE RETURN
    CASE WHEN term_of_word(words[width_bucket(term | 63, words)]) = term_of_word(term)
         THEN prominence[width_bucket(term | 63, words)] ELSE 0 END;

-- An entry's term, given its element of term_vector.low_bits.
CREATE FUNCTION whole_term(entry bigint, low_bits integer) RETURNS bigint IMMUTABLE RETURN
    (entry >> 32 << 32) | (low_bits & 4294967295);
