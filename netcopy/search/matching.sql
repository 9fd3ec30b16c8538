-- Whether one document has all the words of a query, outside its menus, and passes its filters.
CREATE FUNCTION matches_query(of_document integer, query parsed_query) RETURNS boolean STABLE RETURN
    (query.words <> '{}' OR query.has_filters)
    AND EXISTS (SELECT FROM admitted(ARRAY[of_document], query))
    AND coalesce(query.all_bits, 0) & ~(
        SELECT coalesce(bit_or(bit), 0) FROM term_vector, unnest(query.terms) wanted
        WHERE document_id = of_document AND NOT is_boilerplate_only(entry_of(entries, term))
          AND (next_term IS NULL OR entry_of(entries, next_term) <> 0)) = 0;
