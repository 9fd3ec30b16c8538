-- The ranking's weights. Change one and run `netcopy search --explain` to see the effect.
--
-- Each is an IMMUTABLE function, which the planner replaces by its value. The first group is also
-- used while indexing, so a change there takes full effect only after `netcopy reindex`. The
-- weights of titles, headings and links are applied only then: they are the `ranking` settings,
-- and the constants in indexer/analysis/term_weights.py and zones.py.

-- BM25 (bm25.sql)

-- The term frequency at which a term earns half of its greatest score.
CREATE FUNCTION bm25_k1() RETURNS float8 IMMUTABLE RETURN 2;
-- The length, in words that are not stop words, at which term frequencies count as they are.
CREATE FUNCTION pivot_length() RETURNS float8 IMMUTABLE RETURN 400;
-- How far scores are normalised by document length, from 0 (not at all) to 1.
CREATE FUNCTION bm25_b() RETURNS float8 IMMUTABLE RETURN 0.65;
-- A heading stands for its own section, so a long page divides its prominence by at most this.
CREATE FUNCTION max_prominence_norm() RETURNS float8 IMMUTABLE RETURN 2;
-- The most that prominence adds on top of BM25, where a saturated term frequency would hide it.
CREATE FUNCTION prominence_bonus() RETURNS float8 IMMUTABLE RETURN 0.1;
-- Of a term's sources of prominence, the strongest counts in full and the others by this much.
CREATE FUNCTION prominence_tie_breaker() RETURNS float8 IMMUTABLE RETURN 0.25;

-- Query words, as factors of their idf (query_parser.sql, scoring.sql)

-- A stop word, in a query that has other words.
CREATE FUNCTION stopword_weight() RETURNS float8 IMMUTABLE RETURN 0.1;
-- `get` or `make`, in a query of four words or more.
CREATE FUNCTION light_verb_weight() RETURNS float8 IMMUTABLE RETURN 0.4;
-- `-m`, in a search for `git commit -m`. An option means little without its command, so it weighs
-- less than the heaviest other word, unless that is on nearly every page.
CREATE FUNCTION option_weight(own float8, heaviest_word float8) RETURNS float8 IMMUTABLE RETURN
    least(own, greatest(0.5 * heaviest_word, 0.05 * own));
-- `join`, in a search for `os.path.join`.
CREATE FUNCTION identifier_part_weight() RETURNS float8 IMMUTABLE RETURN 0.25;
-- `jumps` on the page, in a search for `jumping`.
CREATE FUNCTION other_form_weight() RETURNS float8 IMMUTABLE RETURN 0.92;
-- `Urlaubsantrag` on the page, in a search for `Antrag`.
CREATE FUNCTION compound_weight() RETURNS float8 IMMUTABLE RETURN 0.6;
-- `holiday` on the page, in a search for `PTO`, if an editor has made them synonyms.
CREATE FUNCTION synonym_weight() RETURNS float8 IMMUTABLE RETURN 0.9;

-- The parts that are added to BM25, which itself runs from 0 to about 1 (ranking.sql)

-- `passage`: the BM25 score of the best passage, and that of the page's opening.
CREATE FUNCTION passage_weight() RETURNS float8 IMMUTABLE RETURN 0.6;
CREATE FUNCTION opening_weight() RETURNS float8 IMMUTABLE RETURN 0.3;
-- A passage is short, so a term saturates sooner in it.
CREATE FUNCTION passage_k1() RETURNS float8 IMMUTABLE RETURN 1;
-- What two of the query's words in a row add to it, as a share of the lighter one's weight.
CREATE FUNCTION passage_pair_weight() RETURNS float8 IMMUTABLE RETURN 0.2;
-- `name`: the query is the page's title, a heading, a defined term or the text of links to it.
CREATE FUNCTION name_weight() RETURNS float8 IMMUTABLE RETURN 1.4;
-- What a page may expect of it before re-ranking, if a query's only word is prominent there.
CREATE FUNCTION expected_name_score() RETURNS float8 IMMUTABLE RETURN name_weight() / 2;
-- `Templates` as a name, in a search for the setting `TEMPLATES`.
CREATE FUNCTION other_case_weight() RETURNS float8 IMMUTABLE RETURN 0.6;
-- `Redirects` as a name, in a search for `redirect`.
CREATE FUNCTION other_ending_weight() RETURNS float8 IMMUTABLE RETURN 0.75;
-- The prominence from which anchor text is as good a name as the title.
CREATE FUNCTION anchor_name_prominence() RETURNS float8 IMMUTABLE RETURN 2.6;
-- `proximity`: the query's words follow each other, and share a sentence of the best passage.
CREATE FUNCTION adjacency_weight() RETURNS float8 IMMUTABLE RETURN 0.5;
CREATE FUNCTION sentence_weight() RETURNS float8 IMMUTABLE RETURN 0.3;
-- `related`: a tertiary keyword stands in for a word that the page lacks.
CREATE FUNCTION related_weight() RETURNS float8 IMMUTABLE RETURN 0.3;
-- `feedback`: the page shares terms with the best results. The longer a question, the fewer of its
-- words an answer has, and the more answers there are to learn from.
CREATE FUNCTION feedback_weight(keywords integer) RETURNS float8 IMMUTABLE RETURN
    CASE WHEN keywords < 4 THEN 0 ELSE 0.3 * (least(keywords, 10) / 10::float8) ^ 2 END;
-- `pinned`: more than any score can be, even under the greatest boost.
CREATE FUNCTION pin_weight() RETURNS float8 IMMUTABLE RETURN 100;
-- How many results the first retrieval must serve: a page of ten, and a look past it.
CREATE FUNCTION first_depth() RETURNS integer IMMUTABLE RETURN 12;
-- How many of the best pages get `passage`, `name`, `proximity` and `feedback`.
CREATE FUNCTION rerank_depth() RETURNS integer IMMUTABLE RETURN 24;

-- Meaning (meaning.sql)

-- `meaning`, for the cosine of a page's vector and the query's. Unrelated texts have about 0.1. It
-- grows up to four words: one word is often a name, which the model may not know. A sum of word
-- vectors knows nothing of their order or context, so it stops growing at three.
CREATE FUNCTION meaning_score(cosine float8, length float8, has_vector boolean) RETURNS float8
IMMUTABLE RETURN
    2.4 * least(0.07 + 0.235 * length, CASE WHEN has_vector THEN 1 ELSE 0.75 END)
    * (cosine - least(cosine, 0.1));
-- What it gains by the page's cosine with the best results, which grows as `feedback` does.
CREATE FUNCTION closeness_weight(keywords integer) RETURNS float8 IMMUTABLE RETURN
    2.5 * feedback_weight(keywords);
-- The sum of a query's word vectors gives lower cosines than the model's vector does, by this
-- factor.
CREATE FUNCTION word_sum_factor() RETURNS float8 IMMUTABLE RETURN 1.12;
-- The least cosine at which a page is found by its meaning alone. A word or two are near many
-- pages.
CREATE FUNCTION min_cosine(length float8) RETURNS float8 IMMUTABLE RETURN
    greatest(0.3 - 0.035 * length, 0.16);

-- Penalties, as what is left of a score

-- `missing_words`: a page lacks some of a query's words. Of two words both matter, while a good
-- answer to a long question seldom has them all.
CREATE FUNCTION completeness(has_all boolean, length float8) RETURNS float8 IMMUTABLE RETURN
    CASE WHEN has_all THEN 1 ELSE 1 - least(1.8 / (length * length), 0.6) END;
-- `listing`: a page of source code has the words of its subject, but explains nothing.
CREATE FUNCTION listing_factor() RETURNS float8 IMMUTABLE RETURN 0.6;

-- Results are `weak` unless one of the best is close in meaning, or has a passage that makes up for
-- that. A page without a vector is given the cosine of a loosely related one.
CREATE FUNCTION is_close_match(passage_score float8, cosine float8) RETURNS boolean IMMUTABLE RETURN
    coalesce(cosine, 0.24) + greatest(passage_score, 0.16) >= 0.54;

-- Static boosts, as shares of the relevance (static_boosts.sql). Traffic's is `tracker.max_share`.

CREATE FUNCTION max_votes_boost() RETURNS float8 IMMUTABLE RETURN 0.1;
CREATE FUNCTION max_uptime_boost() RETURNS numeric IMMUTABLE RETURN 0.06;
CREATE FUNCTION max_downtime_penalty() RETURNS numeric IMMUTABLE RETURN 0.3;
