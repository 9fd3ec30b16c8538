-- Other ways to write a query's words: joined, split, as a part of a compound, or as a synonym.

-- Of the stop words, the `e` of `e-mail` and the `on` of `on-call` may be a word's first half. The
-- `a` of `a part` and the `in` of `in valid` would make another word.
CREATE FUNCTION may_be_joined(spelling text, stopword boolean) RETURNS boolean IMMUTABLE RETURN
    NOT stopword OR spelling ~ '^([b-z]|on|off|up|down|out|over|under)$';

-- `health check` is also `healthcheck`, and `e-mail` also `email`. The one term stands for both.
CREATE FUNCTION joined_variants(words query_word[]) RETURNS SETOF query_term STABLE BEGIN ATOMIC
    SELECT n, term_of_word(id), NULL::bigint, (words[n]).bit, (words[n]).weight, NULL::bigint[],
           true, false
    FROM generate_series(1, cardinality(words) - 1) first,
         unaccented((words[first]).spelling || (words[first + 1]).spelling) together, LATERAL (
        SELECT id FROM words_spelled(together) WHERE NOT stopword
        OFFSET 0  -- one index lookup for each pair, rather than a join with all words
    ) joined, generate_series(first, first + 1) n
    WHERE NOT (words[first]).is_literal AND NOT (words[first + 1]).is_literal
      AND may_be_joined((words[first]).spelling, (words[first]).stopword);
END;

-- The ways to cut a word into two that pages of one language have.
CREATE FUNCTION splits_of(plain text)
RETURNS TABLE (head bigint, tail bigint, language text, cut integer) STABLE BEGIN ATOMIC
    SELECT term_of_word(head.id), term_of_word(tail.id), head.language, cut
    FROM generate_series(1, least(length(plain), 30) - 2) cut, LATERAL (
        SELECT id, language FROM words_spelled(substr(plain, cut + 1))
        OFFSET 0  -- index lookups for each cut, rather than a join with all words
    ) tail, LATERAL (
        SELECT id, language FROM words_spelled(left(plain, cut)) word
        WHERE language = tail.language AND may_be_joined(word.plain, stopword)
        OFFSET 0  -- likewise
    ) head
    WHERE length(plain) >= 4;
END;

-- `healthcheck` is also `health check`, where those stand in a row. Spellings that differ in their
-- accents may give the same terms.
CREATE FUNCTION split_variants(words query_word[]) RETURNS SETOF query_term STABLE BEGIN ATOMIC
    SELECT DISTINCT ordinality::integer, head, tail, bit, weight, terms, true, false
    FROM unnest(words) WITH ORDINALITY, splits_of(unaccented(spelling))
    WHERE NOT (is_literal OR stopword);
END;

-- `Antrag` is also in `Urlaubsantrag`: in the shortest compounds, where at least three letters are
-- left over. A compound in the query is also searched by its halves.
CREATE FUNCTION compound_variants(words query_word[]) RETURNS query_term[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT DISTINCT ROW(ordinality, term_of_word(word_id), NULL, bit,
                            weight * compound_weight(), NULL, true, false)::query_term
        FROM unnest(words[:8]) WITH ORDINALITY typed, language,
             stem_of(spelling, stemmer::regdictionary) stem, LATERAL (
            SELECT word_id FROM (
                SELECT * FROM compound
                WHERE grams @> four_grams(stem) AND plain ~ ('(^|...)' || stem)
                  AND length(plain) >= length(spelling) + 3
                LIMIT 2000) containing
            ORDER BY length(plain), plain LIMIT 40) shortest
        WHERE code = ANY (compounding_languages()) AND documents > 0
          AND NOT (is_literal OR stopword) AND stem ~ '^[a-z]{4,}$'
    ) || ARRAY(
        SELECT ROW(ordinality + 64 * half.nth, half.term, NULL, 0, weight * compound_weight() / 2,
                   NULL, true, false)::query_term
        FROM unnest(words) WITH ORDINALITY, splits_of(unaccented(spelling)),
             LATERAL (VALUES (0, head), (1, tail)) half (nth, term)
        WHERE NOT is_literal AND language = ANY (compounding_languages())
          AND cut BETWEEN 4 AND length(spelling) - 4);
END $$;

CREATE FUNCTION spellings_of(phrase text) RETURNS text[] IMMUTABLE RETURN ARRAY(
    SELECT spelling_of(token) FROM unnest(tokens_of(phrase)) token);

-- What a synonym is searched by: its one word, or else its rarest two in a row.
CREATE FUNCTION terms_of_phrase(phrase text) RETURNS TABLE (head bigint, tail bigint)
STABLE BEGIN ATOMIC
    WITH word AS MATERIALIZED (
        SELECT nth, terms, doc_freq FROM unnest(spellings_of(phrase)) WITH ORDINALITY s (spelling, nth),
             look_up_word(spelling))
    SELECT head, tail FROM (
        SELECT terms, lead(terms, 1, '{NULL}') OVER (ORDER BY nth) AS following FROM word
        ORDER BY doc_freq + lead(doc_freq) OVER (ORDER BY nth), nth LIMIT 1
    ) rarest, unnest(terms) head, unnest(following) tail
    WHERE NOT EXISTS (SELECT FROM word WHERE terms = '{}');
END;

-- The synonyms of the query's runs of up to five words. Each stands for every word of its run.
CREATE FUNCTION synonym_variants(words query_word[]) RETURNS query_term[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT DISTINCT ROW(n, head, tail, (words[n]).bit, (words[n]).weight * synonym_weight(), NULL,
                            (words[n]).bit <> 0, true)::query_term
        FROM (
            SELECT first, last, stem_phrase(array_agg(spelling ORDER BY ordinality)) AS run_stems
            FROM generate_subscripts(words, 1) first,
                 generate_series(first, least(first + 4, cardinality(words))) last,
                 unnest(words[first:last]) WITH ORDINALITY
            GROUP BY first, last HAVING NOT bool_or(is_literal)
        ) run, LATERAL (
            SELECT other.phrase FROM synonym, unnest(phrases, stems) AS other (phrase, stemmed)
            WHERE stems @> ARRAY[run_stems] AND stemmed <> run_stems
            OFFSET 0  -- one index lookup for each run, and terms only for those that match
        ) others, terms_of_phrase(phrase), generate_series(first, last) n);
END $$;

-- The variants of all kinds. A literal word has none.
CREATE FUNCTION word_variants(words query_word[]) RETURNS query_term[] LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT variant FROM joined_variants(words[:16]) variant
        UNION ALL SELECT variant FROM split_variants(words[:16]) variant
    ) || CASE WHEN EXISTS (SELECT FROM compound) THEN compound_variants(words) END
      || CASE WHEN EXISTS (SELECT FROM synonym) THEN synonym_variants(words) END;
END $$;
