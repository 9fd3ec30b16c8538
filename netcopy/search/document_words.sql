-- A query in the symbols of one document's token stream, which passages.sql describes.

-- The words' weights add up to 1 at most.
CREATE TYPE document_words AS (
    symbols bytea[],
    weights float8[],
    pairs bytea[],  -- words that follow each other in the query, with the lighter one's weight
    pair_weights float8[],
    heaviest bytea[],  -- the three heaviest words, and the query's phrase or heaviest pair,
    heaviest_weights float8[],  -- by which the passages and names worth scoring are picked
    is_one_phrase boolean  -- of the query's words, the document has just those of its phrase
);

-- From the words in the query's order, and the numbers of those in its first phrase. Stop words
-- weigh too little to be worth looking for, unless there is little else. It runs for every reranked
-- page, so it is a loop: a query would take longer to start than this takes in all.
CREATE FUNCTION document_words(
    numbers integer[], symbols bytea[], weights float8[], phrase integer[])
RETURNS document_words LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    min_weight constant float8 := 0.02;
    kept bytea[] := '{}';
    kept_weights float8[] := '{}';
    pairs bytea[] := '{}';
    pair_weights float8[] := '{}';
    top bytea[] := '{NULL, NULL, NULL, NULL}';
    top_weights float8[] := '{0, 0, 0, 0}';
    pair bytea;
    pair_weight float8;
    word_number integer;
    has_phrase constant boolean := cardinality(phrase) > 1 AND phrase <@ numbers;
BEGIN
    FOR n IN 1..cardinality(symbols) LOOP
        CONTINUE WHEN weights[n] < min_weight AND cardinality(symbols) > 2;
        kept := kept || symbols[n];
        kept_weights := kept_weights || weights[n];
        FOR place IN REVERSE 3..1 LOOP  -- an insertion sort
            EXIT WHEN weights[n] <= top_weights[place];
            IF place < 3 THEN
                top[place + 1] := top[place];
                top_weights[place + 1] := top_weights[place];
            END IF;
            top[place] := symbols[n];
            top_weights[place] := weights[n];
        END LOOP;

        pair_weight := least(weights[n - 1], weights[n]);
        CONTINUE WHEN n = 1 OR numbers[n] <> numbers[n - 1] + 1 OR pair_weight < min_weight;
        -- The page may write the two as one word.
        pair := CASE symbols[n] WHEN symbols[n - 1] THEN '' ELSE symbols[n - 1] END || symbols[n];
        pairs := pairs || pair;
        pair_weights := pair_weights || pair_weight;
        IF pair_weight > top_weights[4] THEN
            top[4] := pair;
            top_weights[4] := pair_weight;
        END IF;
    END LOOP;

    IF has_phrase THEN
        top[4] := '';
        top_weights[4] := 1;
        FOREACH word_number IN ARRAY phrase LOOP
            top[4] := top[4] || symbols[array_position(numbers, word_number)];
        END LOOP;
        pairs := pairs || top[4];
        pair_weights := pair_weights || 0.5::float8;
    END IF;
    RETURN ROW(kept, kept_weights, pairs, pair_weights, top, top_weights,
               has_phrase AND phrase @> numbers);
END $$;
