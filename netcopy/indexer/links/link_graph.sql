-- name: build
-- Creates `node` and `edge`. An edge leads to the page that stands for the link's target, by way of
-- permanent redirects and duplicates. Whole tables are read, so they may be scanned.
SET LOCAL enable_seqscan = on;

CREATE TEMPORARY TABLE node ON COMMIT DROP AS
SELECT page_id, document.id AS document_id, key, domain, links AS out_degree, sitemap_priority,
       verdict = 'indexed' AS indexed,
       -- A site's own duplicates of a page gather votes for it; another site's do not.
       coalesce((SELECT id FROM page WHERE id = original_id AND site_id = site.id), page_id)
           AS stands_for
FROM document JOIN page ON page.id = page_id JOIN site ON site.id = page.site_id
WHERE state = 'fetched' AND NOT trapper;

CREATE TEMPORARY TABLE link_target ON COMMIT DROP AS
SELECT key, stands_for, domain FROM node WHERE indexed
UNION ALL
SELECT moved.key, stands_for, domain
FROM page moved, final_page(moved.key, only_permanent => true) final JOIN node USING (key)
WHERE moved.state = 'redirect' AND moved.redirect_is_permanent AND indexed;
ANALYZE node, link_target;

CREATE TEMPORARY TABLE edge ON COMMIT DROP AS
SELECT source_id, target.stands_for AS target_id, node.domain = target.domain AS internal, words
FROM link JOIN node ON page_id = source_id JOIN link_target target ON target.key = target_key
WHERE follow AND node.stands_for <> target.stands_for;
ANALYZE edge (source_id, target_id, internal)

-- name: drop_restricted_text
-- The words of a restricted page's links count only for pages that are in the same collections.
UPDATE edge SET words = NULL
FROM (SELECT page.id, collections FROM page LEFT JOIN seed ON seed.id = seed_id
      WHERE restricted_collections() <> '{}' AND is_restricted(page)) source
WHERE source.id = source_id AND words IS NOT NULL AND NOT EXISTS (
    SELECT FROM page JOIN seed ON seed.id = seed_id
    WHERE page.id = target_id AND seed.collections = source.collections)

-- name: drop_outgrown_postings
-- A posting stays when its anchor text is withdrawn. Once there are a fifth more postings than
-- words, or restrictions have changed, all are dropped, to be posted again. Returns whether they
-- were.
WITH dropped AS (
    DELETE FROM segment WHERE of_anchors AND (
        (SELECT sum(postings) FROM segment WHERE of_anchors AND merged_through IS NULL)
            > 1.2 * (SELECT coalesce(sum(cardinality(words)), 0) FROM anchor_text)
        OR EXISTS (SELECT FROM ready_to_rank WHERE for_restrictions))
    RETURNING id
), blocks AS (
    DELETE FROM posting_block WHERE segment_id = ANY (ARRAY(SELECT id FROM dropped)))
SELECT EXISTS (SELECT FROM dropped)

-- name: find_changes
-- Compares `pagerank` and `anchor_text` with what inlink_summary holds, or with nothing if all is to
-- be posted again.
CREATE TEMPORARY TABLE changed ON COMMIT DROP AS
SELECT fresh.*, CASE WHEN old.document_id = fresh.document_id THEN old.words END AS old_words,
       old.prominence AS old_prominence
FROM (
    SELECT page_id, document_id, votes, coalesce(words, '{}') AS words,
           coalesce(prominence, '{}') AS prominence
    FROM node JOIN pagerank USING (page_id) LEFT JOIN anchor_text USING (page_id) WHERE indexed
) fresh LEFT JOIN inlink_summary old ON old.page_id = fresh.page_id AND NOT %(repost)s
WHERE ROW(fresh.*) IS DISTINCT FROM ROW(old.*)

-- name: publish
-- Saves the changes.
INSERT INTO inlink_summary SELECT page_id, document_id, votes, words, prominence FROM changed
ON CONFLICT (page_id) DO UPDATE SET
    document_id = excluded.document_id, votes = excluded.votes, words = excluded.words,
    prominence = excluded.prominence;
DELETE FROM inlink_summary old
WHERE NOT EXISTS (SELECT FROM node WHERE page_id = old.page_id AND indexed)

-- name: anchor_postings
-- Where anchor text has raised a term's prominence by a step of a quarter, a posting of the impact
-- that this adds, so that the page can become a candidate by it. A row holds those of many pages.
SELECT array_send(array_agg(term)) AS terms,
       array_send(array_agg(make_posting(document_id, added))) AS postings
FROM changed, LATERAL (
    SELECT length_norm(length) AS norm, detoasted(entries) AS entries
    FROM document JOIN term_vector ON term_vector.document_id = id
    WHERE id = changed.document_id AND words <> '{}' AND (words, prominence) IS DISTINCT FROM (
        old_words, old_prominence)
    OFFSET 0  -- detoast the entries once, not for each term
) own, LATERAL (
    SELECT term_of_word(word) AS term, entry_of(entries, word) AS entry,
           floor(4 * in_anchors) / 4 AS now, floor(4 * coalesce(
               anchor_prominence(old_words, old_prominence, word), 0)) / 4 AS before
    FROM unnest(words, prominence) AS anchor (word, in_anchors)
    OFFSET 0  -- search once, and give impact() plain columns so that it is inlined
) located, LATERAL (
    SELECT impact(tf_of(entry), combined_prominence(prominence_of(entry), now), norm)
         - impact(tf_of(entry), combined_prominence(prominence_of(entry), before), norm)
) gain (added)
WHERE added > 0 AND NOT (SELECT drops_postings FROM opensearch) GROUP BY document_id / 50000
