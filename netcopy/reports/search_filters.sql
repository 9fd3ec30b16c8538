-- name: matches
-- The pages that a query finds, to be counted.
SELECT * FROM facet_values(%s, %b::real[], %s)
