-- name: position
-- Of the primary. A session that only reads may be given a standby as its primary.
SELECT CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn()
            ELSE pg_current_wal_flush_lsn() END::text AS lsn,
       seeds_revision, store_id, pg_postmaster_start_time() AS started_at, now()
FROM installation

-- name: why_unfit
-- NULL if this server may answer for a primary that is at the given position. It must know of every
-- change of seeds and restrictions, however recent. The primary itself may be among the replicas.
SELECT CASE
    WHEN NOT pg_is_in_recovery() AND pg_postmaster_start_time() <> %(started_at)s
        THEN 'it is not a standby'
    WHEN store_id <> %(store_id)s THEN 'it follows another database'
    WHEN seeds_revision < %(seeds_revision)s THEN 'it lacks the last change of seeds or collections'
    WHEN pg_is_in_recovery() AND pg_last_wal_replay_lsn() < %(lsn)s::pg_lsn AND (
        pg_last_xact_replay_timestamp() > %(now)s - seconds(%(lag)s)) IS NOT TRUE
        THEN 'it is further behind than search.max_replica_lag' END
FROM installation
