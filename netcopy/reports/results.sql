-- name: details
SELECT coalesce(NOT noarchive, false) AS has_copy, (
    SELECT split_part(substr(text, anchor_offsets[array_position(anchors, anchor)] + 1, 100),
                      E'\n', 1)
    FROM document JOIN content ON document_id = document.id
    WHERE page_id = page.id AND anchor IS NOT NULL) AS section
FROM unnest(%s::uuid[], %s::text[]) WITH ORDINALITY AS shown (key, anchor, nth)
LEFT JOIN page USING (key) LEFT JOIN version ON version.id = page.version_id
ORDER BY nth

-- name: completions
-- Words that begin like the last one typed. Those that stand out on the best pages for the earlier
-- words lead, then the commonest. Each is spelled as a page that is in search spells it.
WITH begun AS (
    SELECT term_id, spelling FROM word
    WHERE plain >= unaccented(spelling_of(%(begun)s)) AND NOT supportive
      AND plain < unaccented(spelling_of(%(begun)s)) || chr(1114111)
    ORDER BY id LIMIT 400  -- common words are learned early
), common AS (
    SELECT term_id, frequency_of(term_id) AS frequency FROM begun GROUP BY term_id
    ORDER BY frequency DESC NULLS LAST LIMIT 2 * %(limit)s
), best AS (
    SELECT unnest(chosen[:60]) AS document_id
    FROM parse_query(%(before)s) parsed, candidates(parsed, parsed.probes, 0, 60)
    WHERE %(before)s <> ''
), met AS (
    SELECT term, words[at] AS word, 1 + prominence[at] / 8.0 AS weight, NULL::bigint AS frequency
    FROM best JOIN vocabulary USING (document_id),
         unnest(terms) WITH ORDINALITY AS held (term, at)
    WHERE term IN (SELECT term_id FROM begun)
    UNION ALL
    SELECT term_id, word, 0, frequency FROM common, LATERAL (
        SELECT words[width_bucket(term_id, terms)] AS word
        FROM (SELECT unnest(documents) AS id FROM posting WHERE posting.term_id = common.term_id
              OFFSET 0) posted, LATERAL (
            SELECT terms, words FROM document JOIN vocabulary ON document_id = document.id
            JOIN page ON page.id = page_id JOIN site ON site.id = document.site_id
            WHERE document.id = posted.id AND state = 'fetched' AND NOT trapper OFFSET 0) live
        LIMIT 8) sampled)
SELECT mode() WITHIN GROUP (ORDER BY spelling) AS spelling
FROM met JOIN word ON word.id = met.word AND term_id = term
WHERE starts_with(plain, unaccented(spelling_of(%(begun)s)))
GROUP BY term ORDER BY sum(weight) DESC, max(frequency) DESC NULLS LAST, 1 LIMIT %(limit)s

-- name: largest_sites
SELECT name, pages FROM site WHERE pages > 0 AND NOT trapper ORDER BY pages DESC, name LIMIT %s

-- name: coverage
-- Asked with every search, so it counts nothing that is large.
WITH work AS (
    SELECT EXISTS (SELECT FROM ready_to_parse) AS to_index, EXISTS (
        SELECT FROM lane JOIN host ON host.id = host_id JOIN site ON site.id = site_id
        WHERE band < revisit_band() AND lane.due_at <= now() AND NOT trapper
          AND (paused_until > now()) IS NOT TRUE) AS to_crawl)
SELECT coalesce(sum(pages), 0)::bigint AS pages, count(*) AS site_count,
       EXISTS (SELECT FROM seed) AS has_seeds,
       (SELECT to_crawl OR to_index FROM work) AS has_work,
       (SELECT EXISTS (SELECT FROM running_bot WHERE name = 'crawler' AND to_crawl
                                                  OR name = 'indexer' AND to_index)
        FROM work) AS is_working
FROM site WHERE pages > 0 AND NOT trapper
