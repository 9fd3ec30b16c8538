-- Scores a document's passages and names, from the token stream that the indexer writes.
--
-- In a stream each word is one UTF-8 character, its symbol. So position() finds a word or a phrase,
-- in C. Streams are bytea, which it searches four times as fast as text.
--
--   stream     All passages in a row. The first is the title, and the last is boilerplate, which is
--              not scored. A full stop ends each paragraph, which may span passages.
--   contexts   For each passage but the last: for each sentence the parts of its identifiers and a
--              full stop, and then the keywords of its heading path. The title's path is in all.
--   names      Each has its words, a full stop, and the parts of its identifiers.
--
-- The functions that return tables do so in order to be inlined.

-- The code point for a term vector's i-th entry. A frequent term has a short symbol, of one byte.
-- The others are numbered from 128 on, past the surrogates, which are no characters.
CREATE FUNCTION symbol_code(entry bigint, i integer) RETURNS integer IMMUTABLE RETURN
    CASE WHEN has_short_symbol(entry) THEN (term_key(entry) & 127)::integer
         WHEN i < 55169 THEN i + 127 ELSE least(i + 2175, 1114111) END;

CREATE FUNCTION symbol_at(entries bigint[], i integer) RETURNS bytea STABLE RETURN
    convert_to(chr(symbol_code(entries[i], i)), 'UTF8');

CREATE FUNCTION passage_at(stream bytea, bounds integer[], nth integer) RETURNS bytea IMMUTABLE
RETURN substr(stream, bounds[nth] + 1, bounds[nth + 1] - bounds[nth]);

CREATE FUNCTION has(stream bytea, symbols bytea) RETURNS boolean IMMUTABLE RETURN
    position(symbols IN stream) > 0;

-- 0, 1 or 2. A third time would add little.
CREATE FUNCTION times_in(stream bytea, symbols bytea) RETURNS integer IMMUTABLE RETURN
    CASE position(symbols IN stream) WHEN 0 THEN 0
    ELSE 1 + has(substr(stream, position(symbols IN stream) + 1), symbols)::integer END;

-- The passages that are scored. The arguments should be detoasted.
CREATE FUNCTION passages_of(stream bytea, bounds integer[], contexts bytea[])
RETURNS TABLE (nth integer, passage bytea, context bytea) IMMUTABLE BEGIN ATOMIC
    SELECT nth, passage_at(stream, bounds, nth), context
    FROM (SELECT generate_series(1, cardinality(contexts)), unnest(contexts)) listed (nth, context)
    OFFSET 0;  -- cut once, not at each use
END;

-- Scores passages by BM25, where the heading path counts as text and a pair of words as a term.
-- They are of like length, so there is no length normalisation. Only the opening, which is the
-- title and two passages, and the six others with most of the heaviest words are scored, or two
-- others for nothing but a phrase. It gives the best passage, which for a phrase is one that has
-- it; its score; the opening's; and the most weight of pairs in any.
CREATE FUNCTION best_passage(
    stream bytea, bounds integer[], contexts bytea[], words document_words, pairs_first boolean)
RETURNS TABLE (passage integer, score float8, opening_score float8, adjacency float8)
IMMUTABLE BEGIN ATOMIC
    SELECT -(max(ARRAY[pairs * pairs_first::integer, score, -nth]))[3], max(score),
           max(score) FILTER (WHERE nth <= 3), max(pairs)
    FROM (
        SELECT nth, pairs, singles + passage_pair_weight() * pairs AS score FROM (
            SELECT nth, (
                SELECT sum(weight * saturation(
                    times_in(passage, symbol) + has(context, symbol)::integer, passage_k1()))
                FROM unnest((words).symbols, (words).weights) AS word (symbol, weight)
            ) AS singles, CASE WHEN (words).pairs = '{}' THEN 0 ELSE (
                SELECT coalesce(sum(weight), 0)
                FROM unnest((words).pairs, (words).pair_weights) AS pair (couple, weight)
                WHERE has(passage, couple) OR has(context, couple)
            ) END AS pairs
            FROM (
                SELECT nth, passage, context || contexts[1] AS context FROM (
                    SELECT h[1] AS a, h[2] AS b, h[3] AS c, h[4] AS pair,
                           w[1] AS wa, w[2] AS wb, w[3] AS wc, w[4] AS wpair
                    FROM (SELECT (words).heaviest, (words).heaviest_weights) top (h, w)
                    OFFSET 0  -- take the arrays apart once, not for each passage
                ) probe, LATERAL (
                    SELECT * FROM passages_of(stream, bounds, contexts)
                    ORDER BY CASE WHEN nth <= 3 THEN 9 ELSE
                        CASE WHEN has(passage, a) OR has(context, a) THEN wa ELSE 0 END
                        + CASE WHEN has(passage, b) OR has(context, b) THEN wb ELSE 0 END
                        + CASE WHEN has(passage, c) THEN wc ELSE 0 END
                        + CASE WHEN has(passage, pair) THEN wpair ELSE 0 END END DESC, nth
                    LIMIT 3 + CASE WHEN (words).is_one_phrase THEN 2 ELSE 6 END) likely
                OFFSET 0  -- concatenate once, not for each word
            ) picked
            OFFSET 0  -- sum once, not at each use
        ) summed) scored;
END;

-- The sentences of a passage, each with the weight of the query's words and pairs that it has.
CREATE FUNCTION sentence_coverages(
    passage bytea, context bytea, first_sentence integer, ends smallint[], words document_words)
RETURNS TABLE (sentence integer, coverage float8, pairs float8) STABLE BEGIN ATOMIC
    SELECT first_sentence + place - 1, (
        SELECT sum(weight) FROM unnest((words).symbols, (words).weights) AS word (symbol, weight)
        WHERE has(stream, symbol)
    ), (
        SELECT sum(weight) FROM unnest((words).pairs, (words).pair_weights) AS pair (couple, weight)
        WHERE has(stream, couple))
    FROM (
        SELECT place, substr(passage, coalesce(ends[place - 1], 0) + 1,
                             ends[place] - coalesce(ends[place - 1], 0))
                      || convert_to(split_part(parts, '.', place), 'UTF8') AS stream
        FROM convert_from(context, 'UTF8') parts, generate_series(1, cardinality(ends)) place
        OFFSET 0  -- cut once, not for each word
    ) each_sentence;
END;

-- The name that the query matches best, from 0 to 1: by how much of the query the name has, and how
-- much of the name the query is. A part of an identifier is half a match. A title wins a tie.
CREATE FUNCTION best_name(
    names bytea[], name_weights smallint[], name_sizes smallint[], words document_words,
    whole float8)
RETURNS TABLE (name integer, score float8, is_title boolean) STABLE BEGIN ATOMIC
    SELECT nth, worth / 100::float8 * (
        SELECT least(sum(weight * wholeness) / whole, 1) ^ 2
               * least(sum(wholeness * words) / size, 1)
        FROM (
            SELECT weight, length(symbol, 'UTF8') AS words,  -- two, if it is written apart
                   CASE WHEN position(symbol IN name) < position('.' IN name) THEN 1
                        ELSE 0.5::float8 END AS wholeness
            FROM unnest((words).symbols, (words).weights) AS word (symbol, weight)
            WHERE has(name, symbol)) found
    ) AS score, worth > 90
    FROM (
        SELECT unnest(names) AS name, unnest(name_weights) AS worth, unnest(name_sizes) AS size,
               generate_series(1, cardinality(name_sizes)) AS nth) each_name
    WHERE has(name, (words).heaviest[1])
    ORDER BY score DESC NULLS LAST, nth LIMIT 1;
END;
