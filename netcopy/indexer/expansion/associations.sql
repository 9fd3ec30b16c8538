-- name: is_due
-- While pages keep coming, mining waits until there are half as many again.
SELECT %(settled)s OR document_count() >= 1.5 * documents_mined
    OR EXISTS (SELECT FROM ready_to_rank WHERE for_restrictions)
FROM corpus

-- name: mine_cooccurrences
-- Mines association rules, name => term. A name is associated with a top term when the pages that
-- have it mostly have the term too (confidence), and far more often than pages at large do (lift).
-- Samples go by key, so the order of the crawl does not matter. Whole tables are read, so they may
-- be scanned.
SET LOCAL enable_seqscan = on;

CREATE TEMPORARY TABLE sampled_page ON COMMIT DROP AS
SELECT top_terms.*, key FROM top_terms JOIN document ON document.id = document_id
JOIN page ON page.id = page_id JOIN site ON site.id = page.site_id
WHERE original_id IS NULL AND state = 'fetched' AND NOT trapper
  AND ((SELECT restricted_collections()) = '{}' OR NOT is_restricted(page))
ORDER BY key LIMIT 20000;
ANALYZE sampled_page (document_id, key);

-- The left sides. Each is judged by ten of its pages at most.
CREATE TEMPORARY TABLE frequent_name ON COMMIT DROP AS
SELECT phrase, count(*) AS support, (array_agg(document_id ORDER BY key))[:10] AS examples
FROM sampled_page, unnest(names) phrase GROUP BY phrase
HAVING count(*) >= 2 AND NOT is_stopword(split_part(phrase, ' ', 1), 'english_stem')
   AND NOT is_stopword(split_part(phrase, ' ', -1), 'english_stem');

-- The right sides: terms that are primary on some page, and neither an identifier nor short ASCII.
CREATE TEMPORARY TABLE frequent_term ON COMMIT DROP AS
SELECT counted.*, stem_of(spelling, 'english') AS stem,
       pages::float8 / (SELECT count(*) FROM sampled_page) AS share
FROM (
    SELECT term_of_word(word_id) AS term, count(*) AS pages,
           count(*) FILTER (WHERE nth <= 3) AS pages_led
    FROM sampled_page, unnest(words) WITH ORDINALITY AS listed (word_id, nth)
    GROUP BY 1 HAVING count(*) > 2 AND bool_or(nth <= primary_count)
) counted, LATERAL (SELECT min(spelling) AS spelling FROM words_of(term)) word
WHERE NOT is_identifier(spelling) AND octet_length(spelling) > 2;
ANALYZE frequent_name (phrase), frequent_term;

CREATE TEMPORARY TABLE mined ON COMMIT DROP AS
WITH stemmed AS MATERIALIZED (  -- so that a name is stemmed once, not once for each pair
    SELECT *, stem_phrase(string_to_array(phrase, ' ')) AS stems, cardinality(examples) AS examined
    FROM frequent_name
), pair AS (
    SELECT phrase, term_of_word(word_id) AS term, count(*) AS together
    FROM (SELECT phrase, unnest(examples) AS document_id FROM frequent_name) example
    JOIN sampled_page USING (document_id), unnest(words) word_id
    GROUP BY 1, 2 HAVING count(*) >= 2
), ranked AS (
    -- Best is a term that whole pages are about, and that is not everywhere.
    SELECT stems, phrase, support, term, strength, row_number() OVER (
        PARTITION BY phrase ORDER BY strength * ln(2 + pages_led) DESC, term) AS nth
    FROM pair JOIN stemmed USING (phrase) JOIN frequent_term USING (term),
    -- The extra page in the divisor makes two of two count for less than ten of ten.
    LATERAL (SELECT (together::float8 / (examined + 1) * (1 - share))::real AS strength) smoothed
    WHERE together >= greatest(0.5, 1.4 * share) * examined  -- a confidence of 0.5, a lift of 1.4
      AND pages > support * together / examined  -- it leads to pages that lack the name
      AND stem <> ALL (string_to_array(stems, ' ')))
SELECT stems, phrase, support, term, strength FROM ranked WHERE nth <= 8;

-- A surname stands for the name, if it seldom occurs without it.
INSERT INTO mined
WITH ending AS (
    SELECT *, split_part(phrase, ' ', -1) AS surname, split_part(stems, ' ', -1) AS stem FROM mined
), counted AS MATERIALIZED (
    SELECT stem, document_frequency(term_of(stem, 'en')) AS pages FROM ending GROUP BY stem)
SELECT stem, surname, max(support), term, max(strength)
FROM ending JOIN counted USING (stem) WHERE pages <= 2 * support
GROUP BY stem, surname, term;
ANALYZE mined;

DELETE FROM association old WHERE learned AND NOT EXISTS (
    SELECT FROM mined new
    WHERE (new.phrase, new.term, new.strength) = (old.phrase, old.term, old.strength));
INSERT INTO association
SELECT term, strength, true, stems COLLATE "C", phrase FROM mined
EXCEPT SELECT * FROM association WHERE learned;
UPDATE corpus SET documents_mined = document_count()

-- name: words_to_look_up
-- The first eight primary words of English pages, if they have not been looked up in WordNet.
SELECT id, spelling FROM word
WHERE id = ANY (ARRAY(
        SELECT unnest(words[:least(primary_count, 8)]) FROM top_terms
        EXCEPT SELECT word_id FROM thesaurus_word))
  AND language = 'en' AND spelling ~ '^[a-z]{3,}$'

-- name: add_from_wordnet
-- Notes words as looked up, and adds the phrases that WordNet relates to their terms.
WITH looked_up AS (INSERT INTO thesaurus_word SELECT unnest(%s::bigint[]) ON CONFLICT DO NOTHING)
INSERT INTO association
SELECT term, strength, false, stems COLLATE "C", phrase
FROM jsonb_array_elements(%s::jsonb) triple, LATERAL (
    SELECT triple ->> 0, term_of_word((triple -> 1)::bigint), (triple -> 2)::real
) related (phrase, term, strength), stem_phrase(string_to_array(phrase, ' ')) stems
WHERE term_of(stems, 'en') <> term
EXCEPT SELECT * FROM association WHERE NOT learned

-- name: has_dictionary
-- Whether spelling correction has been given WordNet's words.
SELECT EXISTS (SELECT FROM dictionary)

-- name: add_dictionary
-- Stores words by their initials.
INSERT INTO dictionary SELECT left(words, 1), ' ' || words || ' ' FROM unnest(%b::text[]) words
