-- Versioned docs: search shows one of the pages that differ only in a version in their URLs.
-- indexer/dedupe/docs_versions.py finds them, and ranks them from the current one down.

-- `v2.x` as `2`.
CREATE FUNCTION version_number(label text) RETURNS text IMMUTABLE RETURN
    regexp_replace(lower(label), '^v(?:ersion)?[-_]?(?=[0-9])|\.x$', '', 'g');

-- The numbers among a query's words, and the folders of its `site:` filters; NULL if it has none.
-- A word such as `latest` or `main` is more likely meant as a word.
CREATE FUNCTION named_versions(spellings text[], sites text[]) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    named text[];
    word text;
BEGIN
    FOREACH word IN ARRAY spellings LOOP
        IF word COLLATE "C" ~ '^v?[0-9]' THEN
            named := named || version_number(word);
        END IF;
    END LOOP;
    FOREACH word IN ARRAY coalesce(sites, '{}') LOOP
        named := named || ARRAY(
            SELECT version_number(folder) FROM unnest((string_to_array(word, '/'))[2:]) folder);
    END LOOP;
    RETURN named;
END $$;

CREATE FUNCTION is_named_version(label text, named text[]) RETURNS boolean IMMUTABLE RETURN
    label IS NOT NULL AND named IS NOT NULL AND version_number(label) = ANY (named);

-- The current and the named versions of some documents, if they are others.
CREATE FUNCTION preferred_versions(ids integer[], named text[]) RETURNS integer[] STABLE RETURN ARRAY(
    SELECT DISTINCT preferred.id
    FROM document found JOIN document preferred USING (unversioned_key)
    WHERE found.id = ANY (ids) AND found.current_id IS NOT NULL AND preferred.id <> ALL (ids)
      AND (preferred.version_rank = 0 OR is_named_version(preferred.docs_version, named)));

-- A page's other versions, the current one first; NULL if it has none.
CREATE FUNCTION other_versions(of_document integer, of_key uuid) RETURNS TABLE (versions jsonb)
STABLE BEGIN ATOMIC
    SELECT jsonb_agg(jsonb_build_object('version', docs_version, 'url', url) ORDER BY version_rank)
    FROM document JOIN page ON page.id = page_id
    WHERE unversioned_key = of_key AND current_id IS NOT NULL AND document.id <> of_document
      AND state = 'fetched' AND (expires_at <= now()) IS NOT TRUE AND may_see(page);
END;
