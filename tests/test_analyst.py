"""The role that docs/how-to/production.md describes."""

import re
from pathlib import Path

import psycopg
import pytest
from psycopg import errors
from psycopg.conninfo import make_conninfo

from netcopy.watches import manage as watches
from tests.support.web import html, redirect

DOCS = Path(__file__).parents[1] / "docs/how-to/production.md"


def test_it_sees_every_view_and_search_but_no_secret(home, serve, database_url):
    site = serve({"/": html("Plum", "A stone fruit.", ["/old"]), "/old": redirect("/missing")})
    home.add(site.url(), secrets={"Authorization": "Bearer hunter2"})
    hook = f"json://me:hunter2@{site.name}/hunter2"
    watches.add(home.conn, home.settings, watches.Wish(site.url(), notify=[hook]))
    home.up()
    site.pages["/"] = html("Plum", "A purple stone fruit.", ["/old"])
    home.recrawl()
    home.notify()
    home.proctor()
    [recipe] = re.findall(r"```sql\n(CREATE ROLE analyst.*?)```", DOCS.read_text(), re.DOTALL)
    home.conn.execute(recipe)
    relations = home.sql(
        "SELECT relnamespace::regnamespace::text AS schema, relname FROM pg_class"
        " WHERE relkind IN ('r', 'v', 'm')"
        " AND relnamespace::regnamespace::text IN ('public', 'netcopy_private')"
    )

    with psycopg.connect(make_conninfo(database_url, user="analyst"), autocommit=True) as analyst:
        for schema, name in relations:
            if schema == "public":
                assert "hunter2" not in str(analyst.execute(f"TABLE {name}").fetchall())
                assert not home.sql(
                    "SELECT has_table_privilege('analyst', %s, 'INSERT, UPDATE, DELETE')", name
                )[0][0]
            else:
                with pytest.raises(errors.InsufficientPrivilege):
                    analyst.execute(f"TABLE {schema}.{name}")
        broken = analyst.execute("SELECT target FROM broken_links").fetchall()
        assert broken == [(site.url("/old"),)]
        assert analyst.execute("SELECT target FROM link_problems").fetchall() == broken
        told = analyst.execute("SELECT recipient FROM notifications").fetchall()
        assert told == [(f"json://{site.name}/***",)]
        assert analyst.execute("SELECT url FROM search('plum')").fetchall() == [(site.url(),)]
        assert analyst.execute("SELECT did_you_mean('frujt')").fetchall() == [("fruit",)]
        for statement in ("CREATE TABLE public.mine ()", "SELECT netcopy_private.recrawl('{1}')"):
            with pytest.raises(errors.InsufficientPrivilege):
                analyst.execute(statement)
