-- name: stems
-- Of a phrase's words, as a query's runs are compared with them.
SELECT coalesce(stem_phrase(spellings_of(%s)), '')

-- name: phrases_of
-- The set whose first phrase has these stems.
SELECT unnest(phrases) FROM (SELECT * FROM synonym WHERE stems[1] = %s FOR UPDATE) found

-- name: save
-- Adds a set, or replaces the one that starts alike.
INSERT INTO synonym VALUES (%s, %s)
ON CONFLICT ((stems[1])) DO UPDATE SET phrases = excluded.phrases, stems = excluded.stems

-- name: take_sets_with
-- Deletes and returns the sets that have a phrase with these stems.
DELETE FROM synonym WHERE stems @> ARRAY[%s::text] RETURNING phrases

-- name: remove_set
-- The one whose first phrase has these stems.
DELETE FROM synonym WHERE stems[1] = %s

-- name: find
-- All the sets.
SELECT phrases FROM synonym ORDER BY stems[1] COLLATE "C"
