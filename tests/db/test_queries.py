import pytest

from netcopy.db import Queries


def load(tmp_path, text):
    (tmp_path / "work.sql").write_text(text)
    return Queries.beside(str(tmp_path / "work.py"))


def test_statements_are_read_without_their_descriptions(tmp_path):
    queries = load(
        tmp_path,
        "-- About this file.\n\n"
        "-- name: first\n-- 100% of the rows,\n-- at once.\nSELECT 1 -- one\n\nFROM t;\n\n"
        "-- name: second\nSELECT %(x)s",
    )
    assert queries.first == "SELECT 1 -- one\n\nFROM t;"
    assert queries.second == "SELECT %(x)s"
    with pytest.raises(AttributeError, match=r"work\.sql has no query named third"):
        _ = queries.third


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("-- name: a\nSELECT 1\n-- name: a\nSELECT 2", "two queries named a"),
        ("-- name: a\n-- Nothing.\n-- name: b\nSELECT 2", "the query a has no statement"),
    ],
)
def test_mistakes_are_refused(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        load(tmp_path, text)
