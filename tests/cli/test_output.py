import json
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from netcopy.cli.output import print_rows


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        ("=1+1", "'=1+1"),
        ("+1", "'+1"),
        ("-1", "'-1"),
        ("@SUM(A1)", "'@SUM(A1)"),
        ("\t=1", "' =1"),
        ("\x1b=1", "' =1"),
        (-1, "-1"),
        ("a=1", "a=1"),
        ('two\n"lines"', '"two\n""lines"""'),
        ("\x1b[2J", " [2J"),
        (None, ""),
    ],
)
def test_csv_cells_are_never_formulas(capsys, value, cell):
    print_rows("csv", ["n", "value"], [(1, value)])
    assert capsys.readouterr().out == f"n,value\n1,{cell}\n"


def test_json_holds_every_kind_of_value(capsys):
    noon = datetime(2020, 1, 2, 12, tzinfo=UTC)
    row = (Decimal(10**20), Decimal("0.5"), float("nan"), noon, timedelta(hours=1), b"\xff", [None])
    print_rows("json", "abcdefg", [row])
    (shown,) = json.loads(capsys.readouterr().out)
    assert [*shown.values()] == [10**20, 0.5, "nan", noon.isoformat(), 3600, "ff", [None]]


def test_json_keeps_columns_that_share_a_name(capsys):
    print_rows("json", ["count", "count"], [(1, 2)])
    assert json.loads(capsys.readouterr().out) == [{"count": 1, "count_2": 2}]


def test_a_table_has_one_aligned_line_for_each_row(capsys):
    print_rows(None, ["title", "n"], [("two\nlines", 1), (None, 22)])
    assert capsys.readouterr().out == "title      n\ntwo lines  1\n           22\n"
