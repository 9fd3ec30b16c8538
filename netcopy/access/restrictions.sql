-- name: restrict
-- Sets a collection's groups.
INSERT INTO collection VALUES (%s, %s::text[])
ON CONFLICT (name) DO UPDATE SET groups = excluded.groups

-- name: find
-- One collection or all, with their sizes.
SELECT name, groups, count(id) AS seeds, coalesce(sum(pages), 0)::bigint AS pages
FROM collection LEFT JOIN seed ON collections @> ARRAY[name]
WHERE name = coalesce(%(name)s, name) GROUP BY name ORDER BY folded(name)

-- name: groups_of_seed
-- The groups of all its collections.
SELECT DISTINCT unnest(groups) FROM seed JOIN collection ON name = ANY (collections)
WHERE id = %s ORDER BY 1
