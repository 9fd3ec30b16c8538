-- BM25, in the manner of BM25F: a term's frequency in the text and its prominence (title, headings,
-- URL and anchor text) are summed before they saturate. The constants are in weights.sql.

CREATE FUNCTION document_count() RETURNS bigint LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT sum(documents) FROM language);
END $$;

-- Inverse document frequency, in the form that is never negative.
CREATE FUNCTION idf(doc_freq bigint, documents bigint) RETURNS float8 IMMUTABLE RETURN
    ln(1 + (greatest(documents - doc_freq, 0)::float8 + 0.5) / (doc_freq::float8 + 0.5));

-- What a document's term frequencies are divided by. The pivot is fixed, where BM25 has the average
-- length, so that a posting's impact does not depend on when it was indexed. As a power, it tells
-- the lengths of short documents apart as well as those of long ones.
CREATE FUNCTION length_norm(length float8) RETURNS float8 IMMUTABLE RETURN
    ((length + 20) / pivot_length()) ^ bm25_b();

-- Rises from 0 towards 1, and is a half at k1.
CREATE FUNCTION saturation(tf float8, k1 float8) RETURNS float8 IMMUTABLE RETURN 1 - k1 / (tf + k1);

-- Prominence from two sources, combined as by Lucene's disjunction max.
CREATE FUNCTION combined_prominence(one float8, other float8) RETURNS float8 IMMUTABLE RETURN
    greatest(one, other) + prominence_tie_breaker() * least(one, other);

-- One term's score in one document, before it is multiplied by idf.
CREATE FUNCTION bm25(tf float8, prominence float8, norm float8) RETURNS float8 IMMUTABLE RETURN
    saturation(tf / norm + prominence / least(norm, max_prominence_norm()), bm25_k1())
    + prominence_bonus() * saturation(prominence, bm25_k1());

-- The same score as postings store it, in nine bits.
CREATE FUNCTION impact_scale() RETURNS integer IMMUTABLE RETURN 460;
CREATE FUNCTION impact(tf float8, prominence float8, norm float8) RETURNS bigint IMMUTABLE RETURN
    least(ceil(impact_scale() * bm25(tf, prominence, norm)), 511);
