-- name: keep_secret
-- The update changes nothing, but returns the secret that was there first.
INSERT INTO web_secret VALUES (%s, %s)
ON CONFLICT (role) DO UPDATE SET role = excluded.role RETURNING secret

-- name: forget_secret
DELETE FROM web_secret WHERE role = %s

-- name: secrets
SELECT role, secret FROM web_secret

-- name: sign_in
WITH expired AS (DELETE FROM web_session WHERE expires_at < now())
INSERT INTO web_session VALUES (%s, %s, %s, now() + seconds(%s))

-- name: sign_out
DELETE FROM web_session WHERE digest = %s

-- name: session
SELECT role, ticket FROM web_session WHERE digest = %s AND expires_at > now()

-- name: ticket
SELECT role FROM web_session WHERE ticket = %s AND expires_at > now()
