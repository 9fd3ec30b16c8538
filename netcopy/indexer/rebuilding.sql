-- name: stemmers
-- What the server's stemmers are, and the recipe that the index was built by.
SELECT current_setting('server_version_num')::integer / 10000 AS server, recipe FROM corpus

-- name: lock_all
-- Waits for the settling indexer, then for the writing one, in the order in which they lock.
SELECT pg_advisory_xact_lock(settling_lock()), lock_index(), lock_lexicon()

-- name: empty
-- Not TRUNCATE, which would have to wait for every running search, and block new ones meanwhile.
DELETE FROM document; DELETE FROM vocabulary; DELETE FROM content; DELETE FROM likeness;
DELETE FROM bucket; DELETE FROM template; DELETE FROM link; DELETE FROM standing;
DELETE FROM posting; DELETE FROM segment; DELETE FROM word; DELETE FROM term;
UPDATE language SET documents = 0, length = 0;
DELETE FROM gist; DELETE FROM association; DELETE FROM thesaurus_word; DELETE FROM ready_to_parse;
INSERT INTO ready_to_parse (page_id)
SELECT id FROM page WHERE state = 'fetched' AND role = 'page' ORDER BY id

-- name: note_recipe
UPDATE corpus SET recipe = %s, generation = generation + 1, dead_documents = 0, associated = 0
