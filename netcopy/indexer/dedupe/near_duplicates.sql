-- name: hand_over
-- A large cluster whose original is leaving stays together. The member that was indexed last takes
-- over, as a recrawl will reach that one last.
WITH large AS (
    SELECT original_id, (array_agg(page_id ORDER BY id DESC))[1] AS successor FROM document
    WHERE original_id = ANY (%s::bigint[]) GROUP BY original_id HAVING count(*) > %s
), moved AS (
    UPDATE document SET original_id = nullif(successor, page_id) FROM large
    WHERE document.original_id = large.original_id RETURNING id, document.original_id)
SELECT id FROM moved WHERE original_id IS NULL

-- name: dissolve
-- Frees the duplicates of pages that are leaving the index.
UPDATE document SET original_id = NULL WHERE original_id = ANY (%s::bigint[]) RETURNING id

-- name: add_to_buckets
-- Enters documents in the LSH index.
INSERT INTO lsh_bucket
SELECT unnest(buckets), site_id, subject, id
FROM unnest(%s::integer[]) given (id), LATERAL (
    SELECT buckets, site_id, subject FROM document JOIN signature ON document_id = id
    WHERE document.id = given.id
    OFFSET 0  -- one index lookup for each row, rather than a join with all documents
) signed
ORDER BY id

-- name: candidates
-- For each of some documents, the originals that may have the same text: those that share an LSH
-- bucket (and on its own site, a subject), and those tied to it by rel=canonical. Other sites are
-- read as two ranges of the index, so that a crowded bucket on its own site is never scanned.
SELECT mine.id, array_agg(DISTINCT other.id) AS others
FROM unnest(%s::integer[]) given (id), LATERAL (
    SELECT id, page_id, site_id, canonical_key, subject, buckets
    FROM document JOIN signature ON document_id = id WHERE document.id = given.id
    OFFSET 0  -- or the lookups below may be made for all documents
) mine, LATERAL (
    SELECT near.document_id AS id FROM unnest(buckets) bucket, LATERAL (
        (SELECT document_id FROM lsh_bucket
         WHERE (hash, site_id, lsh_bucket.subject) = (bucket, mine.site_id, mine.subject)
         LIMIT 20)
        UNION ALL
        (SELECT document_id FROM lsh_bucket WHERE hash = bucket AND site_id < mine.site_id LIMIT 20)
        UNION ALL
        (SELECT document_id FROM lsh_bucket WHERE hash = bucket AND site_id > mine.site_id LIMIT 20)
    ) near
    UNION ALL
    SELECT id FROM document
    WHERE page_id = (SELECT id FROM page WHERE key = mine.canonical_key)
      AND original_id IS NULL AND verdict = 'indexed'
    UNION ALL
    (SELECT id FROM document
     WHERE canonical_key = (SELECT key FROM page WHERE id = mine.page_id) AND original_id IS NULL
     LIMIT 100)
) other
WHERE other.id <> mine.id
GROUP BY mine.id ORDER BY mine.id

-- name: profiles
-- What some documents are compared by.
SELECT document.id, page.site_id, key, canonical_key, heading_words, minhash
FROM document JOIN signature ON document_id = document.id JOIN page ON page.id = page_id
WHERE document.id = ANY (%s::integer[])

-- name: join_clusters
-- Adds documents to the clusters of others, and returns each grown cluster's original, chosen
-- afresh: a page that the others name as canonical; else, on the site that had the text first, the
-- current version with the shortest URL. Only so many of the earlier members stand for election.
WITH joining AS (
    SELECT duplicate_id AS id, page_id AS cluster_id
    FROM unnest(%s::integer[], %s::integer[]) AS pair (duplicate_id, id) JOIN document USING (id)
), clustered AS (
    SELECT id, cluster_id FROM joining
    UNION
    SELECT earlier.id, cluster_id FROM (SELECT DISTINCT cluster_id FROM joining) grown, LATERAL (
        SELECT id FROM document WHERE page_id = cluster_id
        UNION ALL (SELECT id FROM document WHERE original_id = cluster_id LIMIT %s)) earlier
), member AS (
    SELECT clustered.id, cluster_id, page_id, url, key, canonical_key, version_rank,
           min(text_since(page_id)) OVER (PARTITION BY cluster_id, page.site_id) AS site_had_it
    FROM clustered JOIN document USING (id) JOIN page ON page.id = page_id
), elected AS (
    SELECT id, page_id, cluster_id, first_value(page_id) OVER (
        PARTITION BY cluster_id
        ORDER BY (cluster_id, key) IN (
                     SELECT cluster_id, canonical_key FROM member WHERE canonical_key <> key) DESC,
                 site_had_it, coalesce(version_rank, 0), length(url), url COLLATE "C") AS winner
    FROM member
), affected AS (
    -- A joining document may itself lead a cluster, which comes along.
    SELECT id, winner FROM elected
    UNION
    SELECT follower.id, winner FROM elected, LATERAL (
        SELECT id FROM document WHERE original_id = elected.page_id
        OFFSET 0  -- one index lookup for each page that loses
    ) follower
    WHERE page_id <> winner
), changed AS (
    UPDATE document SET original_id = nullif(winner, page_id) FROM affected
    WHERE document.id = affected.id AND original_id IS DISTINCT FROM nullif(winner, page_id)
    RETURNING document.id, original_id
), unlisted AS (
    DELETE FROM lsh_bucket WHERE document_id = ANY (ARRAY(SELECT id FROM changed)))
SELECT id, id IN (SELECT id FROM changed) AS was_duplicate FROM elected WHERE winner = page_id

-- name: members
-- The duplicates of some originals.
SELECT member.id, original.id AS original FROM document original
JOIN document member ON member.original_id = original.page_id
WHERE original.id = ANY (%s::integer[])

-- name: evict
-- Makes documents originals of their own.
UPDATE document SET original_id = NULL WHERE id = ANY (%s::integer[])
