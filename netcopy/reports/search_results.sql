-- name: details
-- For each result in order: whether a copy may be shown, the first line at its anchor, its date,
-- the selectors that it was indexed under, and whether it is restricted.
SELECT coalesce(NOT noarchive, false) AS has_copy, (
    SELECT split_part(piece, E'\n', 1)
    FROM document JOIN outline ON document_id = document.id,
         text_at(document.id, anchor_offsets[array_position(anchors, anchor)], 100)
    WHERE page_id = page.id AND anchor IS NOT NULL) AS section,
    (SELECT dated_at FROM document WHERE page_id = page.id) AS dated_at,
    (SELECT selectors FROM document WHERE page_id = page.id) AS selectors,
    is_restricted(page)
FROM unnest(%s::uuid[], %s::text[]) WITH ORDINALITY AS shown (key, anchor, nth)
LEFT JOIN page USING (key) LEFT JOIN version ON version.id = page.version_id
ORDER BY nth

-- name: coverage
-- How much is in search, and whether more is coming. It runs with every search, so it counts
-- no large table.
WITH searchable AS (SELECT * FROM visible_site WHERE pages > 0 AND NOT trapper), work AS (
    SELECT EXISTS (SELECT FROM ready_to_parse) AS to_index, EXISTS (
        SELECT FROM lane JOIN host ON host.id = host_id JOIN site ON site.id = site_id
        WHERE band < revisit_band() AND lane.due_at <= now() AND NOT trapper
          AND (paused_until > now()) IS NOT TRUE) AS to_crawl)
SELECT coalesce(sum(pages), 0)::bigint AS pages, count(*) AS site_count,
       EXISTS (SELECT FROM seed) AS has_seeds,
       (SELECT to_crawl OR to_index FROM work) AS has_work,
       (SELECT EXISTS (SELECT FROM running_bot WHERE name = 'crawler' AND to_crawl
                                                  OR name = 'indexer' AND to_index)
        FROM work) AS is_working,
       ARRAY(SELECT name FROM searchable ORDER BY pages DESC, name LIMIT %s) AS sites,
       ARRAY(SELECT name FROM collection
             WHERE (name = ANY (denied_collections())) IS NOT TRUE AND EXISTS (
                 SELECT FROM seed WHERE collections @> ARRAY[name] AND
                     is_denied(collections, denied_collections(), granted_collections()) IS NOT TRUE)
             ORDER BY folded(name)) AS collections
FROM searchable

-- name: sites
-- The sites in search that have a part in their name, in alphabetical order.
SELECT name, pages FROM visible_site
WHERE pages > 0 AND NOT trapper AND strpos(name, lower(%s)) > 0
ORDER BY name LIMIT %s OFFSET %s
