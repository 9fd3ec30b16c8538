-- Host leases. Whoever asks a host for anything holds its lease, and with it the host's network.
-- sync_leases() is the only way to get or keep one, and end_leases() gives it back.

-- Creates a lease, and returns what its holder must know to keep the gaps and robots.txt.
CREATE FUNCTION grant_lease(
    the_host host, me uuid, lease_seconds real, seed_ids bigint[], new_pages integer)
RETURNS jsonb LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    token bigint;
BEGIN
    INSERT INTO host_lease (host_id, site_id, network_id, seed_ids, new_pages)
    VALUES (the_host.id, the_host.site_id, the_host.network_id, seed_ids, new_pages)
    RETURNING id INTO token;
    UPDATE host SET due_at = NULL WHERE id = the_host.id;
    UPDATE network SET holder = me, leased_until = clock_timestamp() + seconds(lease_seconds)
    WHERE id = the_host.network_id;
    RETURN jsonb_build_object(
        'id', token,
        'origin', the_host.origin,
        'network', (SELECT name FROM network WHERE id = the_host.network_id),
        'addresses', the_host.addresses,
        'resolved_ago', extract(epoch FROM now() - the_host.resolved_at),
        'requested_ago', extract(epoch FROM clock_timestamp() - max(last_request_at)),
        'ready_in', extract(epoch FROM max(ready_at) - clock_timestamp()),
        'backoff', the_host.strain,
        'failures', the_host.failures,
        -- Counted from the first request that it allowed, or a day's Crawl-delay would allow none.
        'robots', (
            SELECT translate(encode(body, 'base64'), E'\n', '') FROM robots
            WHERE host_id = the_host.id
              AND fetched_at + seconds(coalesce(the_host.gap, 0)) > now() - interval '24 hours'))
    FROM host WHERE name = the_host.name;
END $$;

CREATE TYPE host_request AS (origin text, name text, gap real, uptime_check boolean);

-- For requests that have no row in the queue: `live`, `focus train`, a browser's, the proctor's.
-- The answer has the lease, or how long the host wants to be left alone, or neither while it is in
-- use. Its holder then starts no new lease in that network, so whoever keeps asking is next.
CREATE FUNCTION lease_requested_host(request host_request, me uuid, lease_seconds real)
RETURNS jsonb LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    the_host host;
    pause record;
    in_use bigint[];
BEGIN
    IF NOT EXISTS (SELECT FROM host WHERE origin = request.origin) THEN
        INSERT INTO network (name) VALUES (request.name) ON CONFLICT DO NOTHING;
        INSERT INTO host (origin, name, network_id)
        SELECT request.origin, request.name, id FROM network WHERE name = request.name;
    END IF;
    SELECT * INTO the_host FROM host WHERE origin = request.origin;
    -- The last second of a gap is spent under the lease, or a crawler would always get there first.
    SELECT greatest(
               greatest(ready_at, last_request_at + seconds(request.gap)) - seconds(1),
               CASE WHEN pause_was_asked OR id = the_host.id AND NOT request.uptime_check
                    THEN paused_until END) AS until,
           trouble
    INTO pause FROM host WHERE name = request.name ORDER BY 1 DESC NULLS LAST LIMIT 1;
    IF pause.until > clock_timestamp() THEN
        RETURN jsonb_build_object(
            'wait', extract(epoch FROM pause.until - clock_timestamp()), 'trouble', pause.trouble);
    END IF;
    in_use := ARRAY(
        SELECT host_lease.network_id FROM host_lease JOIN host ON host.id = host_id
        WHERE name = request.name
        UNION
        SELECT id FROM network WHERE id = the_host.network_id
          AND coalesce(holder <> me, ready_at > clock_timestamp()));
    IF cardinality(in_use) > 0 THEN
        UPDATE network SET awaited_until = clock_timestamp() + seconds(1) WHERE id = ANY (in_use);
        PERFORM schedule_networks(in_use);
        RETURN '{}';
    END IF;
    UPDATE network SET awaited_until = NULL WHERE id = the_host.network_id;
    RETURN jsonb_build_object('lease', grant_lease(the_host, me, lease_seconds, '{}', 0)
        || jsonb_build_object('uptime_check', request.uptime_check));
END $$;

-- Ends leases whose holder never reported. It may have been fetching until they ran out.
CREATE FUNCTION abandon_leases(ids bigint[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    hosts bigint[] := ARRAY(SELECT host_id FROM host_lease WHERE id = ANY (ids));
BEGIN
    IF cardinality(hosts) = 0 THEN RETURN; END IF;
    DELETE FROM host_lease WHERE id = ANY (ids);
    UPDATE host SET last_request_at = clock_timestamp() WHERE id = ANY (hosts);
    PERFORM advance_lanes(hosts);
END $$;

-- Extends the caller's leases, and frees what it no longer holds and what dead processes held.
-- Returns the networks that it freed.
CREATE FUNCTION renew_leases(me uuid, lease_seconds real, held bigint[], off_network bigint[])
RETURNS bigint[] LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    renewed_until timestamptz := clock_timestamp() + seconds(lease_seconds);
    networks bigint[] := ARRAY(
        SELECT id FROM network
        WHERE holder IS NOT NULL AND (holder = me OR leased_until < clock_timestamp()));
    freed bigint[];
BEGIN
    UPDATE host_lease SET network_id = NULL, expires_at = renewed_until
    WHERE id = ANY (off_network);
    PERFORM abandon_leases(ARRAY(
        SELECT id FROM host_lease
        WHERE id <> ALL (held) AND (network_id = ANY (networks) OR expires_at < clock_timestamp())));
    UPDATE network SET holder = NULL, leased_until = NULL
    WHERE id = ANY (networks) AND NOT EXISTS (SELECT FROM host_lease WHERE network_id = network.id);
    freed := ARRAY(SELECT id FROM network WHERE id = ANY (networks) AND holder IS NULL);
    PERFORM schedule_networks(freed);
    -- Not at every call, which would rewrite hundreds of rows many times a second.
    UPDATE network SET leased_until = renewed_until
    WHERE holder = me AND leased_until < renewed_until - seconds(0.2 * lease_seconds);
    RETURN freed;
END $$;

-- A process's heartbeat: renews its leases, then leases the hosts that it asks for by name, then up
-- to `due_hosts` of those that have pages due.
CREATE FUNCTION sync_leases(
    me uuid, my_label text, lease_seconds real, held bigint[], off_network bigint[], requests jsonb,
    due_hosts integer, time_slice real, per_network integer, limits jsonb,
    revisits_until timestamptz)
RETURNS jsonb LANGUAGE plpgsql SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan AS $$  -- planning a lease takes longer than granting it
DECLARE
    freed bigint[];
    request host_request;
    grants jsonb[] := '{}';
    assignments jsonb[] := '{}';
BEGIN
    PERFORM lock_frontier();
    freed := renew_leases(me, lease_seconds, held, off_network);
    FOR request IN SELECT * FROM jsonb_populate_recordset(NULL::host_request, requests) LOOP
        grants := grants || lease_requested_host(request, me, lease_seconds);
    END LOOP;
    IF due_hosts > 0 THEN
        assignments := lease_due_hosts(
            me, my_label, lease_seconds, cardinality(held), due_hosts, time_slice, per_network,
            jsonb_populate_record(NULL::limits, limits), revisits_until);
    ELSIF freed <> '{}' THEN
        NOTIFY to_be_crawled;  -- what the caller will not crawl, another may
    END IF;
    RETURN jsonb_build_object(
        'still_held', ARRAY(SELECT id FROM host_lease WHERE id = ANY (held)),
        'leased_for', (
            SELECT extract(epoch FROM min(until) - clock_timestamp()) FROM (
                SELECT leased_until FROM network WHERE holder = me
                UNION ALL  -- those that have let their networks go
                SELECT expires_at FROM host_lease WHERE id = ANY (held)) leased (until)),
        'grants', grants,
        'assignments', assignments,
        'next_due_in', extract(epoch FROM next_due_at(me, my_label) - clock_timestamp()),
        'seeds_revision', (SELECT seeds_revision FROM installation));
END $$;

CREATE TYPE lease_report AS (
    id bigint, requested_ago real, ready_in real, network_ready_in real,
    robots text, addresses text[], resolved boolean, network text,
    keeps_backoff boolean, gap real, backoff real, failures integer,
    pause real, pause_was_asked boolean, trouble text, interstitial text
);

CREATE FUNCTION end_leases(batch jsonb) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    report lease_report;
    ended host_lease;
    moment timestamptz;
    hosts bigint[] := '{}';
    networks bigint[] := '{}';
BEGIN
    PERFORM lock_frontier();
    moment := clock_timestamp();
    FOR report IN SELECT * FROM jsonb_populate_recordset(NULL::lease_report, batch) LOOP
        DELETE FROM host_lease WHERE id = report.id RETURNING * INTO ended;
        CONTINUE WHEN NOT FOUND;
        hosts := hosts || ended.host_id;
        networks := networks || ended.network_id;
        UPDATE network SET ready_at = greatest(ready_at, moment + seconds(report.network_ready_in))
        WHERE id = ended.network_id AND report.network_ready_in > 0;
        IF report.network IS NOT NULL THEN
            INSERT INTO network (name) VALUES (report.network) ON CONFLICT DO NOTHING;
        END IF;
        UPDATE host SET
            network_id = coalesce((SELECT id FROM network WHERE name = report.network), network_id),
            addresses = report.addresses,
            resolved_at = CASE WHEN report.resolved THEN moment ELSE resolved_at END,
            last_request_at = coalesce(moment - seconds(report.requested_ago), last_request_at),
            ready_at = moment + seconds(report.ready_in)
        WHERE id = ended.host_id;
        UPDATE host SET
            gap = report.gap, strain = report.backoff, failures = report.failures,
            paused_until = moment + seconds(report.pause),
            pause_was_asked = report.pause_was_asked, trouble = report.trouble,
            interstitial = nullif(coalesce(report.interstitial, interstitial), '')
        WHERE id = ended.host_id AND NOT report.keeps_backoff;
        IF report.robots IS NOT NULL THEN
            INSERT INTO robots VALUES (ended.host_id, decode(report.robots, 'base64'), moment)
            ON CONFLICT (host_id) DO UPDATE SET body = excluded.body, fetched_at = moment;
        END IF;
    END LOOP;
    PERFORM advance_lanes(hosts);
    PERFORM schedule_networks(networks);
    IF NOT EXISTS (SELECT FROM host_lease) THEN
        NOTIFY to_be_crawled;  -- a crawler with --once may be waiting only for this
    END IF;
END $$;

-- name: sync_leases
-- Renews a process's leases, and asks for more.
SELECT sync_leases(
    %(holder)s, %(label)s, %(lease_seconds)s::real, %(held)s::bigint[], %(off_network)s::bigint[],
    %(requests)s::jsonb, %(due_hosts)s::integer, %(time_slice)s::real, %(per_network)s::integer,
    %(limits)s::jsonb, %(revisits_until)s::timestamptz)

-- name: end_leases
-- Gives hosts back, with what was learned of them.
SELECT end_leases(%s::jsonb)
