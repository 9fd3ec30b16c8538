-- name: completions
-- Words that start with the prefix: those that are prominent on the best pages for the earlier
-- words or, failing that, the most frequent. Each is spelled as on a page that the query's filters
-- allow.
WITH query AS MATERIALIZED (
    SELECT parsed, unaccented(spelling_of(%(prefix)s)) AS prefix FROM parse_query(%(before)s) parsed
), candidate AS MATERIALIZED (
    SELECT id, term_of_word(id) AS term, spelling
    FROM query, LATERAL (SELECT * FROM completions_of(prefix) LIMIT 400) shortest
), in_context AS MATERIALIZED (
    SELECT term, spelling, 1 + 64 * prominence_of(entry) AS weight
    FROM query, select_candidates(parsed, (parsed).terms, 30), unnest(chosen[:60]) best (id),
    LATERAL (
        SELECT detoasted(entries) AS entries FROM term_vector WHERE document_id = best.id
        OFFSET 0  -- one index lookup and one detoasting for each page
    ) own, candidate, entry_of(entries, term) entry
    WHERE (parsed).words <> '{}' AND entry <> 0 AND form_of(entry) = form_of(candidate.id)
), frequent AS (
    SELECT term, frequency FROM (SELECT DISTINCT term FROM candidate) terms,
           document_frequency(term) frequency
    WHERE NOT EXISTS (SELECT FROM in_context) AND frequency > 0 AND may_see_term(term)
    ORDER BY frequency DESC
    -- A filter may rule out the commonest.
    LIMIT CASE WHEN strpos(%(before)s, ':') > 0 OR NOT sees_everything() THEN 60
               ELSE 3 * %(limit)s END
), anywhere AS (
    SELECT term, spelling, sqrt(frequency) * (8 + 64 * prominence_of(entry)) AS weight
    FROM query, filtered_documents(parsed) among, frequent, LATERAL (
        SELECT entry_of(entries, term) AS entry
        FROM admitted(documents_with(term, parsed, among, 100), parsed) page,
            LATERAL (
                SELECT detoasted(entries) AS entries FROM term_vector WHERE document_id = page.id
                OFFSET 0  -- look the pages up one by one, so that the LIMIT can stop early
            ) own
        LIMIT 6) sampled, LATERAL (
        SELECT spelling FROM candidate WHERE id = frequent.term | form_of(entry)) spelled
), weighted AS (
    SELECT mode() WITHIN GROUP (ORDER BY spelling) AS spelling, sum(weight) AS weight
    FROM (TABLE in_context UNION ALL TABLE anywhere) found GROUP BY term)
SELECT spelling FROM weighted WHERE weight >= (SELECT max(weight) FROM weighted) / 40
GROUP BY spelling ORDER BY sum(weight) DESC, spelling LIMIT %(limit)s
