-- The lexicon is that of all pages. To a viewer, a word that only hidden pages have is unknown.

-- Whether the viewer may see a document, and it has a term in this spelling, if one is given.
CREATE FUNCTION shows_term(of_document integer, term bigint, spelled_as bigint)
RETURNS TABLE (shows boolean) STABLE BEGIN ATOMIC
    SELECT true FROM document JOIN page ON page.id = page_id
    WHERE document.id = of_document AND may_see(page) AND (
        spelled_as IS NULL OR form_of(spelled_as) = (
            SELECT form_of(entry_of(entries, term)) FROM term_vector WHERE document_id = document.id))
    OFFSET 0;  -- look the pages up one by one, so that the caller can stop at the first
END;

CREATE FUNCTION is_on_visible_page(term bigint, spelled_as bigint) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
DECLARE
    max_postings constant integer := 5000;  -- of each list
    has_link_text constant boolean := spelled_as IS NULL AND NOT is_ranking_stale();
BEGIN
    IF NOT has_postings() THEN
        RETURN (SELECT sum(size) > 0 FROM posting_lists(term)) IS TRUE AND EXISTS (
            SELECT FROM unnest(remote_documents_with(term, NULL, 20)) id,
                        shows_term(id, term, spelled_as));
    END IF;
    RETURN EXISTS (
        SELECT FROM posting_blocks(term, max_postings), read_block(address, start, size),
                    shows_term(document_of(posting), term, spelled_as)
        WHERE has_link_text OR NOT of_anchors)
        -- Whether so common a term is known tells nothing, and its last pages must still be found.
        OR spelled_as IS NULL AND EXISTS (SELECT FROM posting_lists(term) WHERE size > max_postings);
END $$;

CREATE FUNCTION may_see_term(term bigint) RETURNS boolean STABLE RETURN
    sees_everything() OR is_on_visible_page(term, NULL);

CREATE FUNCTION may_see_word(id bigint) RETURNS boolean STABLE RETURN
    sees_everything() OR is_on_visible_page(term_of_word(id), id);
