"""Lemmas and senses from WordNet, through NLTK."""

import io
import os
import threading
import warnings
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal

from kb.errors import SetupError

PartOfSpeech = Literal["n", "v"]
NOUN: PartOfSpeech = "n"
VERB: PartOfSpeech = "v"

_SYSTEM_FOLDER = "/usr/share/wordnet"
_LEXICOGRAPHER_FILES = 45
_CACHED_WORDS = 50_000
# NLTK's reader seeks in file handles that all its callers share.
_lock = threading.Lock()


@dataclass(frozen=True)
class Senses:
    """These are a lemma's synsets, and those one link away from them, by offset."""

    own: frozenset[int]
    hypernyms: frozenset[int]
    otherwise_linked: frozenset[int]


class WordNet:
    """This reader of WordNet is safe to use from several threads."""

    def __init__(self, reader: Any) -> None:
        self._reader = reader
        self.senses = lru_cache(_CACHED_WORDS)(self._read_senses)
        self._lemma = lru_cache(_CACHED_WORDS)(self._read_lemma)

    def lemma(self, word: str, part: PartOfSpeech) -> str | None:
        """Return the word's base form, or None if it can't be that part of speech."""
        return self._lemma(word, part)

    def knows(self, word: str) -> bool:
        """Say whether the word is there at all, if only as an adjective or adverb."""
        with _lock:
            return self._reader.morphy(word) is not None

    def _read_lemma(self, word: str, part: PartOfSpeech) -> str | None:
        with _lock:
            # "eggs" is a lemma too, so the public morphy() would never get as far as "egg".
            forms = self._reader._morphy(word, part)
            return max(forms, key=lambda form: self._sense_count(form, part), default=None)

    def _sense_count(self, lemma: str, part: PartOfSpeech) -> int:
        return len(self._reader.lemmas(lemma, part))

    def _read_senses(self, lemma: str, part: PartOfSpeech) -> Senses:
        with _lock:
            own = [entry.synset() for entry in self._reader.lemmas(lemma, part)]
            return Senses(
                _offsets(own),
                _offsets([above for synset in own for above in synset.hypernyms()]),
                _offsets([linked for synset in own for linked in _other_links(synset)]),
            )


def load_wordnet() -> WordNet:
    """Return WordNet from NLTK's data, or else from the folder in WNSEARCHDIR or the system's."""
    with _lock:
        return _load(os.environ.get("WNSEARCHDIR", _SYSTEM_FOLDER))


@cache
def _load(system_folder: str) -> WordNet:
    try:
        import nltk.data
    except ImportError as error:
        raise SetupError(
            "The papers' methods and rankers need NLTK. Run: pip install 'scriptkb[train]'"
        ) from error
    for name in ("corpora/wordnet", "corpora/wordnet.zip/wordnet/"):
        try:
            root = nltk.data.find(name)
        except LookupError:
            continue
        return WordNet(_open_reader(root))
    if not Path(system_folder, "index.verb").is_file():
        raise SetupError(
            f"WordNet is neither in NLTK's data nor in {system_folder}. Run: python -m "
            "nltk.downloader wordnet (or: apt-get install wordnet-base wordnet-sense-index)"
        )
    # NLTK reads only below the folders on its path.
    nltk.data.path.append(system_folder)
    return WordNet(_open_reader(system_folder))


def _open_reader(root: Any) -> Any:
    from nltk.corpus.reader.wordnet import WordNetCorpusReader

    class EnglishReader(WordNetCorpusReader):  # type: ignore[misc]
        def open(self, file: str) -> Any:
            # Debian leaves this file out. It only names topics, which nothing here asks for.
            if file == "lexnames":
                return io.StringIO("".join(f"{n} {n} 0\n" for n in range(_LEXICOGRAPHER_FILES)))
            return super().open(file)

        def map_wn(self, version: str = "wordnet") -> None:
            """Skip the map. Only other languages need it, and it is made from NLTK's own copy."""

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The multilingual functions")
        return EnglishReader(root, None)


def _other_links(synset: Any) -> list[Any]:
    return [
        *synset.verb_groups(),
        *synset.entailments(),
        *synset.causes(),
        *synset.part_holonyms(),
        *synset.member_holonyms(),
        *synset.substance_holonyms(),
    ]


def _offsets(synsets: list[Any]) -> frozenset[int]:
    return frozenset(synset.offset() for synset in synsets)
