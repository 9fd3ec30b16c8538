-- name: queue
INSERT INTO alert (event) VALUES (%s::jsonb)

-- name: take
-- Only the oldest, so that "up" never overtakes "down". After a day an alert is old news.
WITH stale AS (DELETE FROM alert WHERE raised_at < now() - interval '1 day')
UPDATE alert SET due_at = now() + seconds(%s)
WHERE id = (SELECT min(id) FROM alert WHERE raised_at >= now() - interval '1 day')
  AND due_at <= now()
RETURNING id, event

-- name: put_off
-- By as long as it has waited already, between five seconds and five minutes.
UPDATE alert SET trouble = %(trouble)s,
    due_at = now() + least(greatest(now() - raised_at, interval '5 s'), interval '5 min')
WHERE id = %(alert)s

-- name: forget
DELETE FROM alert WHERE id = %s
