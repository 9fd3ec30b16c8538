-- name: keys
-- The groups of some pages' documents, with those that have a page's own URL for their key.
SELECT unversioned_key FROM document
WHERE page_id = ANY (%(pages)s::bigint[]) AND unversioned_key IS NOT NULL
UNION
SELECT key FROM page WHERE id = ANY (%(pages)s::bigint[])
  AND (SELECT true FROM document WHERE unversioned_key = key LIMIT 1)

-- name: members
-- The documents of some groups. The label is empty for one whose URL has no version.
SELECT wanted.key, member.* FROM unnest(%(keys)s::uuid[]) wanted (key), LATERAL (
    SELECT document.id, page_id, docs_version AS label, document.title
    FROM document JOIN page ON page.id = page_id
    WHERE unversioned_key = wanted.key AND page.key <> wanted.key
    UNION ALL
    SELECT document.id, page_id, '', document.title FROM page JOIN document ON page.id = page_id
    WHERE page.key = wanted.key AND verdict = 'indexed'
      AND coalesce(unversioned_key, wanted.key) = wanted.key
) member ORDER BY 1, member.id

-- name: save
-- Stores the documents' places in their groups.
UPDATE document SET (unversioned_key, docs_version, version_rank, current_id)
    = (new.unversioned_key, new.docs_version, new.version_rank, new.current_id)
FROM jsonb_populate_recordset(NULL::document, %s::jsonb) new
WHERE document.id = new.id
  AND (document.unversioned_key, document.version_rank, document.current_id)
      IS DISTINCT FROM (new.unversioned_key, new.version_rank, new.current_id)
