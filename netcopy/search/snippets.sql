-- Snippets and highlighting. A snippet starts at the best sentence of the best passage.

-- Regular expressions for every form of the query's words that the lexicon has: those that stand
-- between spaces, and the bigrams of scripts without spaces.
CREATE FUNCTION highlight_patterns(query parsed_query, OUT spaced text, OUT unspaced text)
LANGUAGE plpgsql STABLE AS $$
BEGIN
    SELECT string_agg(form, '|') FILTER (WHERE NOT is_bigram),
           -- Bigrams overlap, so each of their characters is marked by itself.
           string_agg(regexp_replace(form, '(.)(.)', '\1(?=\2)|(?<=\1)\2'), '|')
               FILTER (WHERE is_bigram)
    INTO spaced, unspaced FROM (
        SELECT replace(replace(spelling, '.', '\.'), '+', '\+') AS form,
               spelling ~ ('^[' || unspaced() || ']') AS is_bigram
        FROM (
            SELECT spelling FROM unnest(query.words) WHERE bit <> 0 OR NOT stopword
            UNION
            SELECT spelling FROM unnest(query.terms), words_of(term)
            WHERE retrieves AND next_term IS NULL
            UNION
            SELECT head.spelling || '[ -]' || tail.spelling
            FROM unnest(query.terms), words_of(term) head, words_of(next_term) tail
            WHERE next_term IS NOT NULL) word) forms;
END $$;

-- Marks ⟦matches⟧. A pattern with the letters of all scripts takes milliseconds to compile, so it
-- is kept for the snippets that have such letters.
CREATE FUNCTION highlighted(snippet text, spaced text, unspaced text) RETURNS text
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    alphabet constant text := CASE
        WHEN snippet COLLATE "C" ~ '[^\u0001-\u00bf\u2000-\u27ff]' THEN letters() ELSE '0-9a-z' END;
    pattern constant text := concat_ws('|',
        '(?<![' || alphabet || '])(?:' || spaced || ')(?![+#' || alphabet || '])', unspaced);
BEGIN
    IF pattern = '' THEN
        RETURN snippet;
    END IF;
    RETURN regexp_replace(  -- joins adjacent matches
        regexp_replace(snippet COLLATE "und-x-icu", pattern, '⟦\&⟧', 'gi'),
        '⟧([ ._-]?)⟦', '\1', 'g');
END $$;

-- The sentence of a passage that shows the most of the query, and of equals one that is no heading.
-- Without a passage, it is of the first two after the title that have the heaviest word.
CREATE FUNCTION best_sentence(
    id integer, passage integer, words document_words, snippet_lengths smallint[],
    headings integer[])
RETURNS TABLE (sentence integer) STABLE BEGIN ATOMIC
    SELECT sentence FROM token_stream, LATERAL (
        SELECT passage, passage_at(stream, bounds, passage), contexts[passage]
        WHERE passage IS NOT NULL
        UNION ALL
        (SELECT each_passage.* FROM (
             SELECT detoasted(stream), detoasted(bounds), detoasted(contexts) WHERE passage IS NULL
             OFFSET 0  -- detoast each once, not for each passage
         ) whole (stream, bounds, contexts),
         passages_of(whole.stream, whole.bounds, whole.contexts) each_passage (nth, own, context)
         WHERE nth > 1 AND (has(own, (words).heaviest[1]) OR has(context, (words).heaviest[1]))
         LIMIT 2)
    ) chosen (nth, own, context), sentence_coverages(
        own, context, passage_starts[nth],
        sentence_ends[passage_starts[nth] : passage_starts[nth + 1] - 1], words)
    WHERE document_id = id AND coverage > 0 AND snippet_lengths[sentence] > 0
    ORDER BY coverage + coalesce(pairs, 0) DESC, sentence = ANY (headings), sentence LIMIT 1;
END;

-- The text from a name on or, if that is NULL or may not be shown, from the best sentence on; and
-- the anchor that leads there.
CREATE FUNCTION excerpt_of(id integer, name integer, passage integer, words document_words)
RETURNS TABLE (excerpt text, anchor text) STABLE BEGIN ATOMIC
    -- One character more was taken, to tell the end of a paragraph from a cut.
    SELECT coalesce(translate(regexp_replace(rtrim(piece, E'\n'), ' $', ' …'), E'\n⟦⟧', ' []'), ''),
           nullif(anchors[width_bucket(start, anchor_offsets)], '')
    FROM (
        SELECT lead_sentence, detoasted(name_sentences) AS name_sentences, sentence_offsets,
               detoasted(snippet_lengths) AS snippet_lengths, anchor_offsets, anchors
        FROM outline WHERE document_id = id
        OFFSET 0  -- detoast each array once, not at each use
    ) outline, LATERAL (
        SELECT CASE WHEN snippet_lengths[name_sentences[name]] > 0 THEN name_sentences[name]
               ELSE coalesce((SELECT * FROM best_sentence(
                   id, passage, words, snippet_lengths, name_sentences)), lead_sentence) END
        OFFSET 0  -- choose once, not at each use
    ) chosen (sentence), LATERAL (
        SELECT sentence_offsets[sentence], snippet_lengths[sentence] + 1
        OFFSET 0  -- likewise
    ) place (start, size), text_at(id, start, size);
END;

-- What is left of a name's score, in a search for one word, by how the name spells it. `others` are
-- the title and URL, if it may be one of them. Letter case counts only after the first letter.
CREATE FUNCTION spelling_factor(id integer, name integer, others text, word text) RETURNS float8
LANGUAGE plpgsql STABLE AS $$
DECLARE
    spelled constant text COLLATE "C" := unaccented(concat_ws(' ', others, (
        SELECT split_part(piece, E'\n', 1)
        FROM outline, text_at(id, sentence_offsets[name_sentences[name]], 100)
        WHERE document_id = id AND name IS NOT NULL)));
BEGIN
    RETURN CASE
        WHEN word COLLATE "C" ~ '.[A-Z]' AND strpos(spelled, word) = 0 THEN other_case_weight()
        WHEN name IS NOT NULL AND spelled !~* (word || '(?![a-z])') THEN other_ending_weight()
        ELSE 1 END;
END $$;
