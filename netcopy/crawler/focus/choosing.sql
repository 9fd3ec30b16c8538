-- name: classifiers
SELECT name, categories FROM classifier ORDER BY name

-- name: forget
-- What an earlier focus made of some seeds' pages, and the order that it gave them.
WITH topics AS (
    DELETE FROM topic USING page WHERE page.id = page_id AND seed_id = ANY (%(seeds)s::bigint[])
), reset AS (
    UPDATE page SET promise = NULL
    WHERE seed_id = ANY (%(seeds)s::bigint[]) AND promise IS NOT NULL
    RETURNING id, band_of(page) AS band)
UPDATE to_be_crawled queued SET band = reset.band FROM reset
WHERE page_id = reset.id AND queued.band NOT IN (first_band(), revisit_band(), reset.band)
