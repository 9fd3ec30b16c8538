-- name: show_label
-- Publishes a crawler's label, by which crawlers work out their fair shares.
UPDATE bot SET label = %s WHERE id = %s

-- name: has_due_work
-- Whether a run that ends by itself should go on. It waits for other crawlers' leases, for gaps and
-- for short pauses, but not for revisits that fell due after it began.
SELECT EXISTS (
    SELECT FROM host_lease JOIN host ON host.id = host_id
    WHERE label = %(label)s AND seed_ids <> '{}'
) OR EXISTS (
    SELECT FROM lane JOIN host ON host.id = host_id JOIN site ON site.id = site_id
    WHERE lane.due_at <= CASE WHEN band = revisit_band() THEN %(revisits_until)s ELSE now() END
      AND label = %(label)s
      AND (host.due_at <= now() + interval '1 hour' OR host.id IN (SELECT host_id FROM host_lease))
      AND (greatest(paused_until, down_until) > now() + interval '2 minutes') IS NOT TRUE)

-- name: scan_folders
-- Makes every folder due. That costs no request, and so every run finds what has changed in them.
SELECT make_due(ARRAY(
    SELECT page.id FROM seed JOIN page USING (key) WHERE starts_with(seed.url, 'file:')))
