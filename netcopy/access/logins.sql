-- name: upsert_secret
-- A role's secret, stored if it has none. The no-op update makes RETURNING give an existing one.
INSERT INTO web_secret VALUES (%s, %s)
ON CONFLICT (role) DO UPDATE SET role = excluded.role RETURNING secret

-- name: delete_secret
-- Deletes a role's secret and, by cascade, its sessions.
DELETE FROM web_secret WHERE role = %s

-- name: secrets
-- Every secret, so that the caller can compare them in constant time.
SELECT role, secret FROM web_secret

-- name: sign_in
-- Creates a session, and deletes the expired ones.
WITH expired AS (DELETE FROM web_session WHERE expires_at < now())
INSERT INTO web_session VALUES (%s, %s, %s, now() + seconds(%s))

-- name: sign_out
-- Ends a session.
DELETE FROM web_session WHERE digest = %s

-- name: session_by_digest
-- The unexpired session whose cookie has this digest.
SELECT role, ticket, '{}'::text[] AS groups FROM web_session
WHERE digest = %s AND expires_at > now()

-- name: session_by_ticket
-- The unexpired session that has this ticket.
SELECT role, ticket, groups FROM (
    SELECT role, ticket, '{}'::text[] AS groups, expires_at FROM web_session
    UNION ALL SELECT role, ticket, groups, expires_at FROM web_ticket) both_kinds
WHERE ticket = %(ticket)s AND expires_at > now()

-- name: issue_ticket
-- A ticket with these rights that lasts half an hour or more. Deletes the expired ones.
WITH expired AS (DELETE FROM web_ticket WHERE expires_at < now()), fresh AS (
    SELECT ticket FROM web_ticket
    WHERE role = %(role)s AND groups = %(groups)s::text[] AND expires_at > now() + '30 min' LIMIT 1
), issued AS (
    INSERT INTO web_ticket SELECT %(new)s, %(role)s, %(groups)s::text[], now() + '1 hour'
    WHERE NOT EXISTS (TABLE fresh) RETURNING ticket)
TABLE fresh UNION ALL TABLE issued
