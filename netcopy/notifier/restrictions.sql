-- Nothing says which groups a recipient is in. So a restricted page is told of only by a watch that
-- asks for such pages: of that page, of a folder within its collections, or with `in:` one of them.

CREATE FUNCTION may_deliver(event bigint) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN NOT EXISTS (
        SELECT FROM watch_event JOIN subscription watching ON watching.id = subscription_id
        JOIN page ON page.id = page_id LEFT JOIN seed ON seed.id = seed_id
        WHERE watch_event.id = event AND is_restricted(page) AND CASE
            WHEN query IS NOT NULL THEN seed.collections && ARRAY(
                SELECT unnest((parse_filters(query)).collections)
                INTERSECT SELECT unnest(restricted_collections()))
            ELSE folder IS NULL OR EXISTS (
                SELECT FROM seed outer_seed JOIN page start ON start.key = start_key
                WHERE outer_seed.collections = seed.collections AND (
                    outer_seed.options ->> 'scope' IN ('domain', 'web')
                    OR start.site_id = page.site_id AND CASE outer_seed.options ->> 'scope'
                        WHEN 'page' THEN false WHEN 'host' THEN true
                        ELSE starts_with(folder, substring(start_url FROM '//[^/]*([^?#]*/)')) END))
        END IS NOT TRUE);
END $$;
