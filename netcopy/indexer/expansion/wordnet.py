"""Synonyms and hypernyms from WordNet. It is read through nltk, and never downloaded."""

import contextlib
import io
import logging
import sys
import warnings
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import chain, groupby
from pathlib import Path
from typing import Any


@contextlib.contextmanager
def _unimportable(*packages: str) -> Iterator[None]:
    modules: dict[str, Any] = sys.modules
    hidden = [name for name in packages if name not in modules]
    modules.update(dict.fromkeys(hidden))  # importing a module that is None fails
    try:
        yield
    finally:
        for name in hidden:
            del modules[name]


# nltk would load these for its other parts, which takes a second.
with _unimportable("scipy", "sklearn"):
    import nltk
    from nltk.corpus.reader.wordnet import WordNetCorpusReader

log = logging.getLogger(__name__)

_SYSTEM_FOLDERS = (
    "/usr/share/wordnet",
    "/usr/share/wordnet-3.0/dict",
    "/opt/homebrew/opt/wordnet/dict",
)
_MAX_CACHED_LEMMAS = 5000
_SYNONYM, _HYPERNYM = 0.8, 0.4  # the strength of each kind of association
_COMMON_SENSES = {"n": 2, "v": 1, "a": 1}  # of nouns, verbs and adjectives; the rest mislead


class _Index(dict[str, dict[str, list[int]]]):
    """Looks lemmas up in the sorted index files. nltk would spend seconds parsing them all."""

    def __init__(self, lines: dict[str, list[bytes]]) -> None:
        self._lines = lines

    def lemmas(self) -> Iterator[str]:
        return (line.partition(b" ")[0].decode() for line in chain(*self._lines.values()))

    def __contains__(self, lemma: object) -> bool:
        return bool(self[str(lemma)])

    def __missing__(self, lemma: str) -> dict[str, list[int]]:
        senses, start = {}, f"{lemma} ".encode()
        for part, lines in self._lines.items():
            at = bisect_left(lines, start)
            if lemma and at < len(lines) and lines[at].startswith(start):
                fields = lines[at].split()
                senses[part] = [int(offset) for offset in fields[-int(fields[2]) :]]
        self[lemma] = senses | {"s": senses["a"]} if "a" in senses else senses
        return self[lemma]


class _Reader(WordNetCorpusReader):  # type: ignore[misc]
    def open(self, file: str) -> Any:
        if file == "lexnames":  # Debian leaves this file out, and we use none of its names
            return io.StringIO("".join(f"{number} unnamed 0\n" for number in range(45)))
        return super().open(file)

    def map_wn(self, version: str = "wordnet") -> None:
        """No other version is involved, and nltk would look for one."""

    def _scan_satellites(self) -> None:
        """Only numbers the names of adjectives' senses."""

    def _load_lemma_pos_offset_map(self) -> None:
        lines = {}
        for part, suffix in self._FILEMAP.items():
            with self.abspath(f"index.{suffix}").open() as file:
                lines[part] = sorted(file.read().splitlines())
        self._lemma_pos_offset_map = _Index(lines)


class WordNet:
    def __init__(self, root: Any) -> None:
        with warnings.catch_warnings(action="ignore"):  # that it has only English
            self._reader = _Reader(root, None)

    @cached_property
    def words_by_initial(self) -> list[str]:
        """All single words, with their irregular forms, between spaces."""
        irregular = chain(*self._reader._exception_map.values())
        known = {*self._reader._lemma_pos_offset_map.lemmas(), *irregular}
        words = sorted(word for word in known if word.isalpha())
        return [" ".join(group) for _, group in groupby(words, lambda word: word[0])]

    def related(self, word: str) -> dict[str, float]:
        """Synonyms and hypernyms, each with the strength of its link."""
        found: dict[str, float] = {}
        for nth, sense in enumerate(self._common_senses(word)):
            certainty = 0.5 if nth else 1
            kinds = sense.hypernyms() + sense.instance_hypernyms() if sense.pos() == "n" else []
            for meaning, strength in [(sense, _SYNONYM), *((each, _HYPERNYM) for each in kinds)]:
                for name in meaning.lemma_names():
                    if meaning.offset() in self._common_offsets(name.lower(), meaning.pos()):
                        phrase = name.lower().replace("_", " ")
                        found[phrase] = max(certainty * strength, found.get(phrase, 0))
        if len(self._reader._lemma_pos_offset_map) > _MAX_CACHED_LEMMAS:
            self._reader._lemma_pos_offset_map.clear()
            self._reader._synset_offset_cache.clear()
        return found

    def _common_senses(self, word: str) -> Iterator[Any]:
        for part in _COMMON_SENSES:
            if lemma := self._reader.morphy(word, part):
                for offset in self._common_offsets(lemma, part):
                    yield self._reader.synset_from_pos_and_offset(part, offset)

    def _common_offsets(self, lemma: str, part: str) -> list[int]:
        offsets: list[int] = self._reader._lemma_pos_offset_map[lemma].get(part, [])
        return offsets[: _COMMON_SENSES.get(part, 1)]


@cache
def load() -> WordNet | None:
    """From `nltk_data`, or else from the system's package."""
    for name in ("corpora/wordnet", "corpora/wordnet.zip/wordnet/"):
        with contextlib.suppress(LookupError):
            return WordNet(nltk.data.find(name))
    for folder in _SYSTEM_FOLDERS:
        if Path(folder, "data.noun").exists():
            nltk.data.path.append(folder)  # nltk reads only from folders on its path
            return WordNet(folder)
    log.warning("WordNet is not installed (Debian: wordnet-base), so search knows no synonyms")
    return None
