-- Which due hosts a crawler gets, and which of their pages.

-- The digest of a page's latest body. NULL if it never had one, or has been deleted since.
CREATE FUNCTION live_digest(of_page bigint) RETURNS bytea
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN (SELECT digest FROM version WHERE page_id = of_page ORDER BY fetched_at DESC LIMIT 1);
END $$;

-- When a crawler with a label could next lease each of its hosts.
CREATE FUNCTION labelled_work(me uuid, my_label text)
RETURNS TABLE (network_id bigint, due_at timestamptz) STABLE BEGIN ATOMIC
    SELECT network.id, greatest(
        host.due_at, awaited_until, CASE WHEN holder IS NULL THEN network.ready_at END)
    FROM host JOIN network ON network.id = host.network_id
    WHERE my_label <> '' AND label <> '' AND label = my_label AND host.due_at IS NOT NULL
      AND coalesce(holder, me) = me;
END;

-- Whether a crawler with one more lease would have more than its share of those that are held.
CREATE FUNCTION has_fair_share(me uuid, my_label text) RETURNS boolean STABLE RETURN (
    SELECT count(*) FILTER (WHERE holder = me) >= ceil((count(*) + 1.0) / (
        SELECT greatest(count(*), 1) FROM running_bot
        WHERE name = 'crawler' AND label = my_label AND trouble IS NULL))
    FROM host_lease JOIN network ON network.id = network_id JOIN host ON host.id = host_id
    WHERE label = my_label);

-- What a crawler must know of some pages to fetch them, in their order.
CREATE FUNCTION tasks_for(ids bigint[]) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN (SELECT coalesce(jsonb_agg(task ORDER BY place), '[]') FROM (
        SELECT place, page_id, url, spare_url, role, seed_id, state, depth, family, etag, bytes,
               last_modified, visits, changes, watched, listed_period, misses, attempts, trail,
               look, (SELECT title FROM document WHERE page_id = page.id) AS title,
               extract(epoch FROM now() - page.fetched_at) AS fetched_ago,
               CASE WHEN NOT EXISTS (SELECT FROM version WHERE id = version_id AND damaged)
                    THEN encode(live_digest(page_id), 'hex') END AS digest,
               (SELECT encode(digest, 'hex') FROM rendering WHERE version_id = page.version_id)
                   AS rendering,
               (SELECT media_type FROM version WHERE id = version_id) AS media_type,
               version_id, (
                   SELECT jsonb_path_query_array(
                       headers, 'strict $[*] ? (@[0] like_regex "^x-robots-tag$" flag "i")')
                   FROM version WHERE id = version_id) AS robots_headers,
               depth = 0 AND EXISTS (
                   SELECT FROM seed WHERE start_key = page.key AND NOT settled) AS starts_seed
        FROM unnest(ids) WITH ORDINALITY AS pick (page_id, place)
        JOIN to_be_crawled USING (page_id) JOIN page ON page.id = page_id) task);
END $$;

-- A few of a host's stored pages that differ from each other, the shallowest first. Fingerprints
-- are hashes, so the first pages in their order are a sample.
CREATE FUNCTION control_pages(of_host host) RETURNS bigint[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN ARRAY(
        SELECT id FROM (
            SELECT *, row_number() OVER (PARTITION BY look ORDER BY depth, id) AS nth FROM (
                SELECT id, look, depth, host_id, state, role FROM page
                WHERE site_id = of_host.site_id AND look IS NOT NULL ORDER BY look LIMIT 50) sample
            WHERE host_id = of_host.id AND state = 'fetched' AND role = 'page') stored
        ORDER BY nth, depth, id LIMIT 5);
END $$;

-- Leases a due host, with as many pages as fit in the time slice. NULL when it has none to give.
CREATE FUNCTION assign_pages(
    the_host host, me uuid, lease_seconds real, time_slice real, limits limits,
    revisits_until timestamptz)
RETURNS jsonb LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    wanted integer := least(200, ceil(time_slice / greatest(coalesce(the_host.gap, 1), 0.001)));
    same_server record;
    verdict record;
    chosen bigint[];
    fresh integer;
BEGIN
    SELECT count(host_lease.id) > 0 AS busy,
           max(paused_until) FILTER (WHERE pause_was_asked) AS paused_until,
           max(trouble) FILTER (WHERE pause_was_asked) AS trouble
    INTO same_server FROM host LEFT JOIN host_lease ON host_id = host.id WHERE name = the_host.name;

    IF same_server.paused_until > now() THEN
        UPDATE host SET paused_until = same_server.paused_until, pause_was_asked = true,
            trouble = same_server.trouble, due_at = same_server.paused_until
        WHERE id = the_host.id;
        RETURN NULL;
    END IF;

    IF NOT same_server.busy THEN
        FOR verdict IN
            SELECT cause, reason, array_agg(page_id ORDER BY place) AS ids,
                   count(*) FILTER (WHERE is_new) AS new_pages
            FROM due_pages(the_host, wanted, limits, revisits_until)
            WHERE allowed OR cause IS NOT NULL GROUP BY cause, reason
        LOOP
            IF verdict.cause IS NULL THEN
                chosen := verdict.ids;
                fresh := verdict.new_pages;
            ELSE
                PERFORM exclude_pages(verdict.ids, verdict.cause, verdict.reason);
                IF verdict.cause = 'limit' THEN RAISE WARNING 'Stopped: %', verdict.reason; END IF;
            END IF;
        END LOOP;
        IF FOUND AND chosen IS NULL THEN
            UPDATE host SET gap = 0 WHERE id = the_host.id;  -- clear the rest in large steps
            RETURN NULL;
        END IF;
    END IF;
    IF chosen IS NULL THEN
        PERFORM advance_lanes(ARRAY[the_host.id]);
        UPDATE host SET due_at = now() + seconds(0.2) WHERE id = the_host.id AND due_at <= now();
        RETURN NULL;
    END IF;

    RETURN grant_lease(
        the_host, me, lease_seconds,
        ARRAY(SELECT DISTINCT seed_id FROM page WHERE id = ANY (chosen)), fresh
    ) || jsonb_build_object(
        'bytes_left', (SELECT limits.max_site_bytes - bytes FROM site WHERE id = the_host.site_id),
        'tasks', tasks_for(chosen),
        'had_interstitial', the_host.interstitial IS NOT NULL,
        'controls', CASE WHEN fresh < cardinality(chosen) OR the_host.interstitial IS NOT NULL
                         THEN tasks_for(control_pages(the_host)) ELSE '[]' END);
END $$;

-- Leases up to `wanted` due hosts, the longest due first.
CREATE FUNCTION lease_due_hosts(
    me uuid, my_label text, lease_seconds real, already_held integer, wanted integer,
    time_slice real, per_network integer, limits limits, revisits_until timestamptz)
RETURNS jsonb[] LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    touched bigint[] := '{}';
    due_host host;
    assignments jsonb[] := '{}';
BEGIN
    FOR due_host IN
        SELECT host.* FROM (
            (SELECT id FROM network WHERE my_label = '' AND holder IS NULL AND due_at <= now()
             ORDER BY due_at LIMIT wanted)
            UNION ALL
            SELECT id FROM network WHERE my_label = '' AND holder = me AND due_at <= now()
            UNION ALL
            (SELECT network_id FROM labelled_work(me, my_label) WHERE due_at <= now()
             GROUP BY network_id ORDER BY min(due_at) LIMIT wanted)
        ) network, LATERAL (
            SELECT * FROM host
            WHERE network_id = network.id AND due_at <= now() AND label = my_label ORDER BY due_at
            LIMIT greatest(
                per_network - (SELECT count(*) FROM host_lease WHERE network_id = network.id), 0)
        ) host
        ORDER BY host.due_at LIMIT wanted
    LOOP
        -- For a moment, a free network is left to a crawler that has less to do. With many leases
        -- the shares even out by chance.
        IF already_held + cardinality(assignments) BETWEEN 1 AND 16
            AND due_host.due_at > now() - seconds(0.25)
            AND NOT EXISTS (SELECT FROM host_lease WHERE network_id = due_host.network_id)
            AND has_fair_share(me, my_label)
        THEN
            NOTIFY to_be_crawled;
            CONTINUE;
        END IF;
        assignments := assignments
            || assign_pages(due_host, me, lease_seconds, time_slice, limits, revisits_until);
        touched := touched || due_host.network_id;
    END LOOP;
    PERFORM schedule_networks(touched);
    RETURN array_remove(assignments, NULL);
END $$;

CREATE FUNCTION next_due_at(me uuid, my_label text) RETURNS timestamptz
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN least(
        (SELECT min(due_at) FROM network WHERE my_label = '' AND holder IS NULL),
        (SELECT min(due_at) FROM network WHERE my_label = '' AND holder = me),
        (SELECT min(due_at) FROM labelled_work(me, my_label)));
END $$;
