-- Phrase matching in a document's token stream. `intitle:` and negated words are phrases too.

-- Whether a document has a phrase. It returns a table so that it is inlined.
CREATE FUNCTION has_phrase(id integer, entries bigint[], wanted phrase)
RETURNS TABLE (found boolean) STABLE BEGIN ATOMIC
    SELECT CASE
        WHEN words < (wanted).size THEN false
        WHEN (wanted).in_title AND (wanted).size = 1 THEN EXISTS (  -- a prefix has many terms
            SELECT FROM token_stream, unnest((wanted).terms) term, entry_index(entries, term) i
            WHERE document_id = id AND has_term_at(entries, i, term)
              AND has(passage_at(stream, bounds, 1) || contexts[1], symbol_at(entries, i)))
        WHEN (wanted).in_title THEN (
            SELECT has(passage_at(stream, bounds, 1), symbols) FROM token_stream WHERE document_id = id)
        WHEN (wanted).size = 1 THEN true
        ELSE (SELECT has(stream, symbols) FROM token_stream WHERE document_id = id) END
    FROM (
        SELECT count(*) AS words, string_agg(symbol_at(entries, i), '') AS symbols
        FROM (
            -- A word has a term for each language, and the page seldom more than one of those.
            SELECT DISTINCT ON (shift) entry_index(entries, term) AS i
            FROM unnest((wanted).terms, (wanted).offsets) WITH ORDINALITY AS word (term, shift, nth)
            WHERE has_term_at(entries, entry_index(entries, term), term) ORDER BY shift, nth
        ) own) spelled;
END;

-- Whether a document has one phrase of each OR group, and none that is negated.
CREATE FUNCTION matches_phrases(id integer, phrases phrase[]) RETURNS TABLE (matches boolean)
STABLE BEGIN ATOMIC
    SELECT coalesce(array_agg(group_key) FILTER (WHERE negated <> found), '{}')
           @> array_agg(group_key)
    FROM (
        SELECT detoasted(entries) AS entries FROM term_vector WHERE document_id = id
        OFFSET 0  -- detoast the entries once, not for each word
    ) vector, unnest(phrases) wanted, has_phrase(id, entries, wanted),
    LATERAL (SELECT 2 * or_group + negated::integer) grouped (group_key);
END;
