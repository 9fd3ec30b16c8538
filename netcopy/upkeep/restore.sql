-- name: lock
-- Nothing may be added between checking that the database is empty and filling it.
SELECT lock_frontier()

-- name: schema_format
-- The format of the tables, which a backup's must not exceed.
SELECT format FROM installation

-- name: is_in_use
-- Whether the database holds anything that a restore would clash with.
SELECT EXISTS (SELECT FROM site UNION ALL SELECT FROM seed UNION ALL SELECT FROM classifier
               UNION ALL SELECT FROM subscription UNION ALL SELECT FROM collection)

-- name: unfinished
-- Identifies the backup whose restore was interrupted after its tables were committed, if any.
SELECT unfinished_restore FROM installation

-- name: set_unfinished
-- Sets or clears that.
UPDATE installation SET unfinished_restore = %s

-- name: state
-- Changes with any seed, removal or version, and not with the index.
SELECT concat_ws(' ', (SELECT seeds_revision FROM installation), count(*), max(id)) FROM version

-- name: clear_hosts
-- `live` and `focus train` leave politeness state behind, and the backup brings its own.
DELETE FROM host_lease; DELETE FROM robots; DELETE FROM host; DELETE FROM network

-- name: create_new_names
-- A table for the loose files that have to take other names.
CREATE TEMPORARY TABLE new_name (old_path text, new_path text) ON COMMIT DROP

-- name: note_new_name
-- Adds one.
INSERT INTO new_name VALUES (%s, %s)

-- name: rename_files
-- Follows them all at once, as one file's new name may be another's old one.
UPDATE version SET path = new_path FROM new_name WHERE path = old_path

-- name: advance_sequences
-- Moves every sequence past the ids that were restored.
DO $$
DECLARE
    identity_column record;
BEGIN
    FOR identity_column IN
        SELECT attrelid::regclass AS name, attname FROM pg_attribute JOIN pg_class ON oid = attrelid
        WHERE relnamespace = 'netcopy_private'::regnamespace AND relkind = 'r' AND attidentity <> ''
    LOOP
        EXECUTE format('SELECT setval(pg_get_serial_sequence(%1$L, %2$L), max(%2$I)) FROM %1$s',
                       identity_column.name, identity_column.attname);
    END LOOP;
END $$

-- name: resume
-- Releases the leases of the original's crawlers, and queues every page to rebuild the index.
ANALYZE page, version, to_be_crawled, host;
UPDATE network SET holder = NULL, leased_until = NULL WHERE holder IS NOT NULL;
SELECT advance_lanes(ARRAY(SELECT id FROM host));
UPDATE installation SET seeds_revision = seeds_revision + 1;
INSERT INTO ready_to_parse (page_id)
SELECT id FROM page WHERE state = 'fetched' AND role = 'page' ORDER BY id

-- name: count_versions
-- How many versions with a body were restored.
SELECT count(*) FROM version WHERE digest IS NOT NULL

-- name: loose_version
-- What a loose file's label says.
SELECT url, fetched_at, headers, digest FROM version WHERE path = %s LIMIT 1
