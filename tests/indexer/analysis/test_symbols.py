import random
from itertools import pairwise

from tests.support.corpus import filler, page


def test_frequent_words_take_one_byte_and_no_two_share_a_symbol(home, publish):
    chance, words = random.Random(1), filler("all", 600).split()
    text = chance.choices(words[:20], k=3000) + words
    chance.shuffle(text)
    publish({"/p": page(1, f"<p>{' '.join(text)}", size=0)})
    [(size, symbols, terms)] = home.sql("""
        SELECT length(stream), (
            SELECT count(DISTINCT symbol_at(entries, i)) FROM generate_subscripts(entries, 1) i
        ), cardinality(entries) FROM token_stream JOIN term_vector USING (document_id)""")
    assert size < 1.4 * len(text)
    assert symbols == terms
    pairs = set(pairwise(text))
    for first, second in [*chance.sample(sorted(pairs), 20), *pairwise(words[10:30])]:
        assert bool(home.found(f'"{first} {second}"')) == ((first, second) in pairs)
