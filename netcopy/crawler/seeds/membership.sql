-- name: spelled
-- That of a known collection, or else as given.
SELECT coalesce((SELECT min(name) FROM collection WHERE folded(name) = folded(%(name)s)), %(name)s)

-- name: is_in_use
-- Whether any seed is in a collection, or is about to be.
SELECT EXISTS (SELECT FROM collection) OR EXISTS (SELECT FROM seed WHERE options ? 'collections')

-- name: assign
-- Sets the collections of the seeds whose own have changed, given those of all by their ids.
UPDATE seed SET collections = names
FROM jsonb_each(%s::jsonb) given,
     LATERAL (SELECT ARRAY(SELECT jsonb_array_elements_text(value))) listed (names)
WHERE id = given.key::bigint AND collections <> names

-- name: announce
-- Lists the collections that seeds are in, forgets the open ones that are empty, and has the
-- indexer leave out what is now restricted.
INSERT INTO collection SELECT DISTINCT unnest(collections), '{}'::text[] FROM seed
ON CONFLICT DO NOTHING;
DELETE FROM collection
WHERE groups = '{}' AND NOT EXISTS (SELECT FROM seed WHERE collections @> ARRAY[name]);
INSERT INTO ready_to_rank (for_restrictions) VALUES (true);
DELETE FROM delivery WHERE NOT may_deliver(event_id)
