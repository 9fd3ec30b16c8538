import gzip
import random
from io import BytesIO

import pytest

from netcopy.warc.containers import records_of
from tests.warc.files import record, zipped

BLOCKS = [random.Random(n).randbytes(size) for n, size in enumerate([300, 90_000, 300])]
RECORDS = [record("resource", block) for block in BLOCKS]
FORMS = {"plain": b"".join(RECORDS), "gzipped": zipped(*RECORDS)}


def read(data, max_bytes=10**6):
    found = []
    for each in records_of(BytesIO(data), max_bytes, lambda _: found.append("damage")):
        found.append(each.block)
    return found


@pytest.mark.parametrize(
    "data", [*FORMS.values(), gzip.compress(FORMS["plain"]), FORMS["gzipped"] + bytes(99)], ids=len
)
def test_a_whole_file_is_read_however_it_was_zipped(data):
    assert read(data) == BLOCKS
    assert read(data, max_bytes=300) == [BLOCKS[0], None, BLOCKS[2]]


@pytest.mark.parametrize("form", FORMS)
def test_damage_costs_only_its_record(form):
    data = bytearray(FORMS[form])
    assert read(data[:50_000]) == [BLOCKS[0], "damage"]
    data[50_000] ^= 1
    assert read(data) == [BLOCKS[0], "damage", BLOCKS[2]]


@pytest.mark.parametrize("form", FORMS)
def test_no_cut_yields_part_of_a_record(form):
    for end in range(1, 900):
        assert [each for each in read(FORMS[form][:end]) if each != "damage"] in ([], BLOCKS[:1])


def test_a_truncated_member_does_not_cost_the_members_after_it():
    text = " ".join(map(str, range(3000))).encode()
    member = zipped(record("resource", text))
    for end in range(200, len(member) - 10, 97):
        found = read(member[:end] + zipped(RECORDS[0], RECORDS[2], RECORDS[0]))
        assert found[-3:] == [BLOCKS[0], BLOCKS[2], BLOCKS[0]]
