-- name: renew
-- Replaces a seed's cookies, unless the operator has given others meanwhile.
UPDATE seed_secret SET headers = headers || jsonb_build_object('Cookie', %(new)s::text)
FROM lock_frontier()
WHERE seed_id = %(seed_id)s AND (headers ->> 'Cookie' = %(old)s OR login_form IS NOT NULL)
