-- Reads the inverted index, which indexer/postings/ writes.
--
-- A posting is one bigint. Below the sign it has 9 bits of impact, a bit that says whether the term
-- is prominent in the document, another for whether it is only in its boilerplate, 21 bits of
-- neighbours and 31 bits of document id. The neighbours are a Bloom filter of the terms that stand
-- next to this one in the document, so most documents that lack a phrase are passed over without
-- being read.

CREATE FUNCTION make_posting(document integer, impact bigint) RETURNS bigint IMMUTABLE RETURN
    (impact << 54) | document;

CREATE FUNCTION impact_of(posting bigint) RETURNS float8 IMMUTABLE RETURN (posting >> 54)::float8;

CREATE FUNCTION is_prominent(posting bigint) RETURNS boolean IMMUTABLE RETURN
    posting & (1::bigint << 53) <> 0;

CREATE FUNCTION is_boilerplate(posting bigint) RETURNS boolean IMMUTABLE RETURN
    posting & (1::bigint << 52) <> 0;

CREATE FUNCTION document_of(posting bigint) RETURNS integer IMMUTABLE RETURN posting & 2147483647;

-- The bit that is set in a posting if this term stands before the posting's own, or after it.
CREATE FUNCTION before_bit(term bigint) RETURNS bigint IMMUTABLE RETURN
    1::bigint << (31 + ((term >> 8) & 4095)::integer % 21);

CREATE FUNCTION after_bit(term bigint) RETURNS bigint IMMUTABLE RETURN
    1::bigint << (31 + ((term >> 20) & 4095)::integer % 21);

-- A term's posting list in each live segment: its size, and where in its first block it lies. In
-- a segment of counts the list is one number, whose halves are the two counts, and may be negative.
CREATE FUNCTION posting_lists(term bigint)
RETURNS TABLE (
    segment_id integer, of_anchors boolean, size integer, doc_freq integer, address tid,
    start integer, best bigint, of_counts boolean)
STABLE BEGIN ATOMIC
    SELECT segment.id, of_anchors,
           CASE WHEN of_counts THEN (block.postings[i] << 32 >> 32)::integer
                ELSE ends[i + 1] - ends[i] END,
           CASE WHEN of_counts THEN ((block.postings[i] + 2147483648) >> 32)::integer
                WHEN of_anchors THEN 0 ELSE doc_freqs[i] END,
           address, ends[i] + 1, block.postings[ends[i] + 1], of_counts
    FROM segment, LATERAL (
        SELECT ctid AS address, terms, ends, doc_freqs, postings, width_bucket(term, terms) AS i
        FROM posting_block WHERE segment_id = segment.id AND last_term >= term
        ORDER BY last_term, nth LIMIT 1) block
    WHERE merged_through IS NULL AND terms[i] = term;
END;

-- How many documents have a term outside their boilerplate: a word of a site's menu may still be
-- rare. Deleted ones count until their segment is merged.
CREATE FUNCTION document_frequency(term bigint) RETURNS bigint LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT coalesce(sum(doc_freq), 0) FROM posting_lists(term));
END $$;

-- The first blocks of each of a term's lists, without their postings: about `budget` for each list.
-- With a `dense_budget`, a list of several blocks that has a dense list is marked so. It gets twice
-- its share of that budget, by its size among the term's lists.
CREATE FUNCTION posting_blocks(term bigint, budget bigint, dense_budget bigint DEFAULT NULL)
RETURNS TABLE (
    address tid, start integer, size integer, best bigint, segment_id integer, of_anchors boolean,
    is_dense boolean)
STABLE BEGIN ATOMIC
    SELECT block.*, segment_id, of_anchors, is_dense FROM (
        SELECT *, dense_budget IS NOT NULL AND size > 230 AND (
            SELECT true FROM dense_list dense
            WHERE (dense.segment_id, dense.term) = (own.segment_id, posting_blocks.term)
        ) IS NOT NULL AS is_dense, size::float8 / sum(size) OVER () AS share
        FROM posting_lists(term) own WHERE NOT of_counts
        OFFSET 0  -- look for it once, not for each block
    ) list, LATERAL (
        SELECT address, start, least(size, 230), best
        UNION ALL
        (SELECT ctid, 1, cardinality(postings), postings[1] FROM posting_block
         WHERE size > 230 AND (segment_id, last_term) = (list.segment_id, term) AND nth > 0
         ORDER BY nth LIMIT CASE WHEN is_dense THEN 2 * share * dense_budget ELSE budget END / 230 + 1
        )) block;
END;

CREATE FUNCTION read_block(address tid, start integer, size integer) RETURNS TABLE (posting bigint)
STABLE BEGIN ATOMIC
    SELECT unnest(postings[start : start + size - 1]) FROM posting_block WHERE ctid = address;
END;

-- A dense list's postings for some documents, which are given in ascending order.
CREATE FUNCTION read_dense_list(of_segment integer, of_term bigint, documents integer[])
RETURNS TABLE (posting bigint) STABLE BEGIN ATOMIC
    SELECT ((postings[id] & 4294967295) << 31) | id FROM (
        SELECT detoasted(postings) AS postings FROM dense_list
        WHERE (segment_id, term) = (of_segment, of_term)
        OFFSET 0  -- detoast once, not for each document
    ) list, LATERAL (
        SELECT unnest(documents[width_bucket(array_lower(postings, 1) - 1, documents) + 1
                                : width_bucket(array_upper(postings, 1), documents)])
    ) spanned (id)
    WHERE postings[id] <> 0;
END;
