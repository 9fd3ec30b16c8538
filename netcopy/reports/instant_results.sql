-- name: headings
-- The headings of some pages that match a query.
SELECT * FROM matching_sections(%s, %s::uuid[], %s)
