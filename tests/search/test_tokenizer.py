from hypothesis import example, given, settings
from hypothesis import strategies as st

from netcopy.parse import tokenizer
from netcopy.search import sanitize


def test_sql_splits_a_query_as_python_splits_a_page(home):
    letters = st.characters(max_codepoint=0x2FFFF, exclude_categories=["Cn", "Cs"])
    awkward = st.sampled_from([*"aZ9_.+# ΣİßǅﬁⅣ½図書ｶﾞ한\u0301", "++", "getHTTPUrl", "IDs"])

    @settings(max_examples=400)
    @given(st.lists(letters | awkward, max_size=14).map("".join).map(sanitize))
    @example("0.0 ٠.٠ 1.x")
    def check(text):
        statement = "SELECT t, spelling_of(t), parts_of(t) FROM unnest(tokens_of(%s)) t"
        rows = home.sql(statement, text)
        assert [row[:2] for row in rows] == [
            (t, tokenizer.spelling(t)) for t in tokenizer.tokens(text)
        ]
        for token, spelling, parts in rows:
            assert {tokenizer.spelling(part) for part in parts} <= {
                spelling,
                *tokenizer.parts(token),
            }

    check()


@given(st.text("aZ9_.-+# (\x1c", max_size=12))
def test_ascii_text_is_split_as_any_other(text):
    assert [*tokenizer.tokens(text), "é"] == tokenizer.tokens(f"{text} é")
