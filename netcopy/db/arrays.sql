-- A stored array in memory, with its subscripts. PostgreSQL would fetch and decompress it again at
-- each use, so select this in a subquery with OFFSET 0.
CREATE FUNCTION detoasted(stored anycompatiblearray) RETURNS anycompatiblearray
LANGUAGE sql IMMUTABLE AS 'SELECT array_cat(stored, NULL)';

CREATE FUNCTION detoasted(stored bytea) RETURNS bytea IMMUTABLE RETURN substr(stored, 1);
