-- The sections of some pages whose headings have a query's words, for the search box to list.

-- For each page, by its place in `keys`: the shortest headings and defined terms that have all the
-- words which its title lacks. The settings have the same reasons as those of search().
CREATE FUNCTION matching_sections(query text, keys uuid[], most integer)
RETURNS TABLE (nth integer, anchor text, heading text)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
#variable_conflict use_column
DECLARE
    parsed constant parsed_query := parse_query(query);
    patterns constant record := highlight_patterns(parsed);
BEGIN
    RETURN QUERY
    SELECT nth::integer, anchor, highlighted(
        translate(split_part(piece, E'\n', 1), '⟦⟧', '[]'), patterns.spaced, patterns.unspaced)
    FROM unnest(keys) WITH ORDINALITY AS shown (page_key, nth), LATERAL (
        SELECT document.id, detoasted(entries) AS entries
        FROM page JOIN document ON page_id = page.id JOIN term_vector ON document_id = document.id
        WHERE key = page_key
        OFFSET 0  -- index lookups for each page, and one detoasting
    ) own, LATERAL (
        SELECT array_agg(bit) AS bits, array_agg(symbol_at(entries, i)) AS symbols
        FROM unnest(parsed.terms), entry_index(entries, term) i
        WHERE bit <> 0 AND next_term IS NULL AND has_term_at(entries, i, term)
    ) wanted, LATERAL (
        SELECT name FROM (
            SELECT detoasted(names) AS names, detoasted(name_weights) AS name_weights,
                   detoasted(name_sizes) AS name_sizes, passage_at(stream, bounds, 1) AS title
            FROM token_stream WHERE document_id = id
            OFFSET 0  -- detoast each array once, not at each use
        ) streams, LATERAL (
            SELECT unnest(names), unnest(name_weights), unnest(name_sizes),
                   generate_series(1, cardinality(name_sizes))
        ) each_name (symbols_of_name, worth, size, name)
        WHERE worth < 90 AND (
            SELECT bit_or(bit) = parsed.all_bits AND bool_or(has(symbols_of_name, symbol))
            FROM unnest(bits, symbols) AS word (bit, symbol)
            WHERE has(symbols_of_name, symbol) OR has(title, symbol))
        ORDER BY size, name LIMIT most
    ) best, LATERAL (
        SELECT sentence_offsets[name_sentences[name]] AS start,
               anchors[width_bucket(sentence_offsets[name_sentences[name]], anchor_offsets)] AS anchor
        FROM outline WHERE document_id = id AND snippet_lengths[name_sentences[name]] > 0
        OFFSET 0  -- look them up once, not at each use
    ) place, text_at(id, start, 100)
    WHERE anchor <> '';
END $$;
