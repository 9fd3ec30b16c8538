-- The values of the filters: sites, types, dates and collections. admission.sql applies the filters.

-- The site of all `file:` URLs, as in parse/urls.py.
CREATE FUNCTION local_files() RETURNS text IMMUTABLE RETURN 'local files';

-- What follows `filetype:`: an extension, or a program that stands for several.
CREATE FUNCTION filetypes_named(typed text) RETURNS text[] IMMUTABLE RETURN
    CASE lower(ltrim(typed, '*.'))
        WHEN 'word' THEN '{doc, docx, odt, rtf}' WHEN 'excel' THEN '{xls, xlsx, ods}'
        WHEN 'powerpoint' THEN '{ppt, pptx, odp}' WHEN 'markdown' THEN '{md}'
        WHEN 'htm' THEN '{html}' WHEN 'xhtml' THEN '{html}' WHEN 'text' THEN '{txt}'
        WHEN 'tsv' THEN '{csv}' WHEN 'docm' THEN '{docx}' WHEN 'xlsm' THEN '{xlsx}'
        WHEN 'pptm' THEN '{pptx}' ELSE ARRAY[lower(ltrim(typed, '*.'))] END;

-- What follows `after:`, `since:` or `before:`: a year, a month or a day.
CREATE FUNCTION date_or_null(typed text) RETURNS timestamptz LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (CASE WHEN typed ~ '^\d{4}$' THEN typed || '-01-01'
                 WHEN typed ~ '^\d{4}[-/]\d\d?$' THEN replace(typed, '/', '-') || '-01'
                 WHEN typed ~ '^\d{4}[-/]\d\d?[-/]\d\d?' THEN typed END)::timestamptz;
EXCEPTION WHEN data_exception THEN
    RETURN NULL;
END $$;

CREATE FUNCTION percent_encoded(typed text) RETURNS text STABLE RETURN (
    SELECT string_agg(CASE WHEN ascii(letter) BETWEEN 33 AND 127 THEN letter ELSE
        regexp_replace(encode(convert_to(letter, 'UTF8'), 'hex'), '..', '%\&', 'g') END, '')
    FROM string_to_table(typed, NULL) letter);

-- What follows `site:`, spelled as in the pages' URLs.
CREATE FUNCTION normalize_site_filter(typed text) RETURNS text STABLE RETURN (
    SELECT array_to_string(ARRAY(
               SELECT punycode(label) FROM string_to_table(
                   normalize(lower(part[1] COLLATE "und-x-icu"), NFKC) COLLATE "default", '.') label
           ), '.') || coalesce(lower(percent_encoded(part[2])), '')
    FROM regexp_match(regexp_replace(typed, '^(?:file:/*|/)', local_files() || '/', 'i'),
                      '^(?:https?://)?(?:www\.)?([^/:]*)(.*)$', 'i') part
    WHERE typed <> '');

-- `site:example.org` covers its subdomains and ports,
CREATE FUNCTION names_site(given text, site text) RETURNS boolean IMMUTABLE RETURN
    split_part(given, '/', 1) IN (site, regexp_replace(site, ':\d+$', ''))
    OR starts_with(reverse(regexp_replace(site, ':\d+$', '')),
                   reverse('.' || split_part(given, '/', 1)));

-- and may go on with a path.
CREATE FUNCTION is_on_site(url text, site text, wanted text[]) RETURNS boolean IMMUTABLE RETURN
    EXISTS (
        SELECT FROM unnest(wanted) given
        WHERE names_site(given, site) AND starts_with(
            substring(lower(url) FROM '//[^/]*(.*)'), substring(given FROM '^[^/]*(.*)')));

CREATE FUNCTION site_ids(wanted text[]) RETURNS bigint[] STABLE RETURN ARRAY(
    SELECT DISTINCT id FROM site, unnest(wanted) given
    WHERE strpos(name, split_part(given, '/', 1)) > 0 AND names_site(given, name));

CREATE FUNCTION folded(name text) RETURNS text IMMUTABLE RETURN
    lower(name COLLATE "und-x-icu") COLLATE "default";

-- What follows `in:`. One that the viewer is denied is like one that does not exist.
CREATE FUNCTION collection_named(typed text) RETURNS text LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
    RETURN (SELECT coalesce(min(name), '') FROM collection
            WHERE folded(name) = folded(typed) AND (name = ANY (denied_collections())) IS NOT TRUE);
END $$;
