from hypothesis import given
from hypothesis import strategies as st

from netcopy.parse.text_diff import Run, compare, compare_words

texts = st.lists(st.sampled_from("abcde "))


def sides(runs):
    return tuple(
        [item for run in runs if run.kind != other for item in run.items]
        for other in ("added", "removed")
    )


@given(texts, texts)
def test_the_runs_make_up_both_texts(old, new):
    assert sides(compare(old, new)) == (old, new)


def test_scattered_changes_in_a_huge_text_are_found_exactly():
    old = [f"line {n}" if n % 2 else "again" for n in range(30_000)]
    new = ["changed" if n % 1000 == 1 else line for n, line in enumerate(old)]
    runs = compare(old, new)
    assert sides(runs) == (old, new)
    assert [run.items for run in runs if run.kind == "added"] == [["changed"]] * 30


def test_a_huge_text_without_landmarks_is_still_compared():
    old, new = ["a", "b"] * 20_000, ["b", "b", "a"] * 20_000
    assert sides(compare(old, new)) == (old, new)


def test_words_without_spaces():
    assert compare_words(["赤い梅"], ["青い梅"])[:2] == [
        Run("removed", ["赤"]),
        Run("added", ["青"]),
    ]
