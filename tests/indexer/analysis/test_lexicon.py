import weakref

from netcopy.indexer.analysis.lexicon import Lexicon


def test_a_lexicon_is_freed_without_the_cycle_collector():
    lexicon = Lexicon("en")
    assert lexicon.intern(["plum", "pear", "plum"]).tolist() == [0, 1, 0]
    reference = weakref.ref(lexicon)
    del lexicon
    assert reference() is None
