-- The public views. Their names and columns are a released interface; the tables are private.

-- `pages`, with the id that netcopy's own reports go by.
CREATE VIEW page_view AS
SELECT page.id, page.url, site.name AS site,
    CASE WHEN site.trapper THEN 'excluded'
         WHEN page.state <> 'fetched' OR document.id IS NULL THEN page.state::text
         WHEN original_id IS NOT NULL THEN 'duplicate'
         ELSE verdict END AS state,
    CASE WHEN site.trapper THEN 'an editor marked its site as a trapper'
         WHEN page.state = 'queued'
             THEN coalesce(CASE WHEN down_until > now() THEN 'its site is down' END,
                           page.reason, (SELECT trouble FROM host WHERE id = page.host_id))
         WHEN original_id IS NOT NULL
             THEN 'has the same text as ' || (SELECT url FROM page WHERE id = original_id)
         ELSE nullif(concat_ws('; ', document.reason, page.reason), '') END AS reason,
    http_status::integer, title,
    -- Not text_of(): a view lends its reader its rights on tables, but not inside functions.
    (SELECT string_agg(text, '' ORDER BY nth) FROM text_chunk
     WHERE document_id = document.id) AS text,
    language, depth,
    CASE WHEN verdict = 'indexed' AND NOT site.trapper
         THEN coalesce((SELECT votes FROM inlink_summary WHERE page_id = page.id), 1) END AS votes,
    fetched_at, changed_at,
    (SELECT due_at FROM to_be_crawled WHERE page_id = page.id) AS next_visit_at,
    category, round(relevance::numeric, 3)::float8 AS relevance, filetype, published_at
FROM page JOIN site ON site.id = site_id
LEFT JOIN document
    ON page_id = page.id AND page.state = 'fetched' AND document.version_id = page.version_id
LEFT JOIN topic ON topic.version_id = page.version_id AND page.state = 'fetched'
WHERE role = 'page';

CREATE VIEW public.pages AS
SELECT url, site, state, reason, http_status, title, text, language, depth, votes,
       fetched_at, changed_at, next_visit_at, category, relevance, filetype, published_at
FROM page_view;

COMMENT ON VIEW public.pages IS
    'Every known URL in scope. The state is queued, fetched, indexed, duplicate, redirect, '
    'excluded, gone or failed, and the reason says why. Under --focus, the category is the '
    'likeliest, and the relevance is the probability that the page is in the focus.';

CREATE VIEW public.keywords AS
SELECT page.url, found.*
FROM page JOIN site ON site.id = page.site_id JOIN document ON page_id = page.id
JOIN term_vector own ON document_id = document.id
LEFT JOIN inlink_summary inlinks USING (page_id), LATERAL (
    WITH unlisted (spelling) AS (  -- the page's identifiers, most of which the lexicon lacks
        SELECT string_to_table(own.identifiers, ' ')
        UNION
        SELECT spelling_of(token) FROM (  -- not from text_of(), for the reason in page_view
            SELECT string_agg(DISTINCT piece, ' ') FROM string_to_table(translate((
                SELECT string_agg(text, '' ORDER BY nth) FROM text_chunk
                WHERE document_id = document.id), E'\n', ' ') COLLATE "C", ' ') piece
            WHERE piece !~ '^[A-Za-z]+[.,]?$'  -- the tokenizer is slow, so spare it plain words
        ) pieces (text), unnest(tokens_of(text COLLATE "default")) token
    ), direct AS (
        SELECT term_of_word(word.id) AS term, coalesce(word.spelling, unlisted.spelling) AS keyword,
            CASE WHEN is_spam(entry) THEN 'spam'
                 WHEN anchor.word IS NOT NULL OR is_primary(entry) THEN 'primary'
                 WHEN is_secondary(entry) THEN 'secondary' END AS tier,
            coalesce(tf_of(entry), 0) + combined_prominence(
                coalesce(prominence_of(entry), 0), coalesce(anchor.prominence, 0)) AS weight
        FROM unnest(own.entries) entry
        LEFT JOIN unlisted
             ON term_key(hashed_term(unlisted.spelling)) = term_key(entry) AND form_of(entry) = 0
        FULL JOIN unnest(inlinks.words, inlinks.prominence) AS anchor (word, prominence)
             ON term_key(anchor.word) = term_key(entry)
        CROSS JOIN LATERAL (SELECT coalesce(entry, anchor.word)) either (key)
        LEFT JOIN LATERAL (
            SELECT id, spelling FROM word
            WHERE unlisted.spelling IS NULL AND form_of(id) = form_of(either.key)
              AND id BETWEEN term_key(either.key) << 32 AND either.key | 4294967295
            LIMIT 1) word ON true)
    SELECT keyword COLLATE "default", tier, round(weight::numeric, 2)::float8 AS weight
    FROM direct WHERE tier IS NOT NULL AND keyword IS NOT NULL
    UNION ALL
    SELECT phrase, 'tertiary', round(related_weight()::numeric * max(strength)::numeric, 2)::float8
    FROM direct, LATERAL (
        SELECT phrase, strength FROM association WHERE association.term = direct.term
        ORDER BY strength DESC, phrase LIMIT 30) related
    WHERE tier = 'primary' AND phrase NOT IN (SELECT keyword FROM direct WHERE keyword IS NOT NULL)
    GROUP BY phrase) found
WHERE state = 'fetched' AND NOT trapper;

COMMENT ON VIEW public.keywords IS
    'Each page''s keywords, with their tier (primary, secondary, tertiary or spam) and '
    'their weight in plain mentions. Filter by url: the whole view is large.';

CREATE VIEW public.links AS
SELECT page.url AS source, coalesce(known.url, target) AS target, kind, internal, text, follow
FROM link JOIN page ON page.id = source_id LEFT JOIN page known ON known.key = target_key
WHERE page.state = 'fetched';

COMMENT ON VIEW public.links IS
    'One row for each page and each URL that it links to. The kind is a, iframe or area.';

CREATE VIEW public.versions AS
SELECT page.url, version.fetched_at, encode(digest, 'hex') AS digest, version.bytes, change::text,
       CASE WHEN path IS NOT NULL THEN 'loose' WHEN pack_id IS NOT NULL THEN 'packed'
            WHEN chain_id IS NOT NULL THEN 'archived' END AS storage
FROM version JOIN page ON page.id = page_id
WHERE version.id = version_id OR NOT noarchive
  AND NOT EXISTS (SELECT FROM version last WHERE last.id = page.version_id AND last.noarchive);

COMMENT ON VIEW public.versions IS
    'Every body that a page has had, with its SHA-256. The change is created, minor, major, '
    'deleted, or none if the text is the same. The storage is loose, packed or archived.';

-- Freshness and age by Cho and Garcia-Molina: if changes are a Poisson process, a copy made t ago
-- is fresh with probability exp(-rate * t).
CREATE VIEW public.sites AS
SELECT name AS site, pages, bytes, copies.freshness, seconds(copies.age) AS age, trapper,
       health::text, checked_at, uptime,
       coalesce(uptime_votes, 0) AS uptime_votes, coalesce(downtime_votes, 0) AS downtime_votes,
       coalesce((SELECT rating FROM site_rating WHERE site_id = site.id),
                (SELECT rating FROM average_rating), 0) AS traffic_rating
FROM site LEFT JOIN watch ON watch.site_id = site.id, LATERAL (
    SELECT avg(fresh) AS freshness, avg(greatest(waited - (1 - fresh) / change_rate, 0)) AS age
    FROM page,
         LATERAL (SELECT greatest(extract(epoch FROM now() - fetched_at), 0)::float8) t (waited),
         exp(-least(change_rate * waited, 50)) fresh
    WHERE page.site_id = site.id AND state = 'fetched' AND role = 'page') copies;

COMMENT ON VIEW public.sites IS
    'Each site with its stored pages. Freshness is the estimated share of copies that equal the '
    'live page; age is the estimated mean time for which a copy has been out of date. Uptime is '
    'the share of checks that found it up. The traffic rating runs from 0 to 1, and is the average '
    'for a site without the tracker.';

CREATE VIEW public.outages AS
SELECT name AS site, started_at, ended_at, cause FROM outage JOIN site ON id = site_id;

COMMENT ON VIEW public.outages IS
    'One row for each time that a site was down. It has no end while the site still is.';

CREATE VIEW public.checks AS
SELECT name AS site, day, up, down, unknown, seconds(waited / nullif(up, 0)) AS latency
FROM check_day JOIN site ON id = site_id;

COMMENT ON VIEW public.checks IS
    'For each site and day (UTC), how many checks found it up, down or could not tell, and the '
    'mean time to a good answer.';

CREATE VIEW public.traffic AS
SELECT url, day, kind::text, nullif(region, '') AS region,
       sum(visitors) AS visitors, sum(page_traffic.visits) AS visits, site.name AS site
FROM page_traffic JOIN page ON page.id = page_id JOIN site ON site.id = page_traffic.site_id
GROUP BY site.name, url, day, kind, region;

COMMENT ON VIEW public.traffic IS
    'Each page''s unique visitors and their views of it, by day (UTC), kind (human, bot or tool) '
    'and region (GB/London, GB or NULL). Only humans count toward rank.';

CREATE VIEW public.warnings AS
SELECT name AS site, kind, evidence, verdict, raised_at FROM warning JOIN site ON id = site_id;

COMMENT ON VIEW public.warnings IS
    'Signs that a site is a trap. The verdict is NULL until an editor says trapper or dismissed.';

CREATE VIEW public.seeds AS
SELECT url, start_url, coalesce(options ->> 'scope', 'folder') AS scope, options, pages,
       EXISTS (SELECT FROM seed_secret WHERE seed_id = id
               AND (headers <> '{}' OR login_form IS NOT NULL)) AS has_credentials,
       added_at, collections
FROM seed;

COMMENT ON VIEW public.seeds IS
    'Each seed, with where its redirects lead, the options that are not at their defaults, and the '
    'collections that it is in.';
