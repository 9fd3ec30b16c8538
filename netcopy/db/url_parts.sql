-- Parts of a normalised http or https URL, as parse/urls.py finds them.

CREATE FUNCTION origin_in(url text) RETURNS text
IMMUTABLE RETURN split_part(url, '/', 1) || '//' || split_part(url, '/', 3);

CREATE FUNCTION site_in(url text) RETURNS text
IMMUTABLE RETURN regexp_replace(split_part(url, '/', 3), '^www\.', '');
