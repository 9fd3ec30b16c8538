-- name: seeds
-- Every seed, with its credentials.
SELECT id, url, start_url, options, extract(epoch FROM added_at)::float8 AS added_at,
       coalesce(headers, '{}') AS secret_headers, login_form
FROM seed LEFT JOIN seed_secret ON seed_id = id

-- name: removals
-- The pages and folders that `remove` has taken out of seeds.
SELECT identity, whole_folder, extract(epoch FROM removed_at)::float8 AS removed_at FROM removal
