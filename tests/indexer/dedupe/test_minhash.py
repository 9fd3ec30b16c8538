import numpy as np
import pytest

from netcopy.indexer.dedupe import minhash


@pytest.mark.parametrize("words", [60, 600, 20_000])
@pytest.mark.parametrize("shared", [0, 0.5, 0.9, 1])
def test_similarity_estimates_the_jaccard_similarity_of_the_shingles(words, shared):
    chance, errors = np.random.default_rng(words), []
    for _ in range(20):
        one, other = chance.integers(0, 2**32, (2, words))
        other[: int(shared * words)] = one[: int(shared * words)]
        ours, theirs = minhash._shingles(one), minhash._shingles(other)
        jaccard = len(np.intersect1d(ours, theirs)) / len(np.union1d(ours, theirs))
        errors.append(minhash.similarity(*map(minhash._minhash, (ours, theirs))) - jaccard)
    assert abs(np.mean(errors)) < 0.02
    assert np.std(errors) < 0.045
