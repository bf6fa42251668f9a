"""simplemma's English dictionary, in a form that loads in a hundredth of the time."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.util import find_spec
from itertools import chain
from typing import TYPE_CHECKING

from kb.assets import asset, kept

if TYPE_CHECKING:
    from simplemma import Lemmatizer

_PAGE_LETTERS = 3
_SEPARATOR = "|"


def base_form(word: str) -> str:
    """Return what simplemma makes of a word. Its rules are loaded for the first unlisted one."""
    return _dictionary().get(word) or _lemmatizer().lemmatize(word, "en")


def is_english(word: str) -> bool:
    """Say whether the English dictionary has a lower-case word."""
    return word in _dictionary() or word.capitalize() in _dictionary()


class _Dictionary(Mapping[str, str]):
    """Words that begin alike share a page, which is one text until one of them is looked up."""

    def __init__(self, pages: dict[str, str]) -> None:
        self._pages = pages
        self._page = cache(self._read_page)

    def __getitem__(self, word: str) -> str:
        if (letters := word[:_PAGE_LETTERS]) not in self._pages:
            raise KeyError(word)
        return self._page(letters)[word]

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(map(self._page, self._pages))

    def __len__(self) -> int:
        return sum(len(self._page(letters)) for letters in self._pages)

    def get_dictionary(self, lang: str) -> Mapping[str, str]:
        """This makes it a dictionary factory to simplemma."""
        return self

    def _read_page(self, letters: str) -> dict[str, str]:
        entries = self._pages[letters].split(_SEPARATOR)
        return dict(zip(entries[::2], entries[1::2], strict=True))


@cache
def _dictionary() -> _Dictionary:
    installed = find_spec("simplemma")  # its version would take longer to find than all the rest
    assert installed is not None
    path = asset("dictionaries", f"en-{os.stat(str(installed.origin)).st_mtime_ns}.json")
    return _Dictionary(json.loads(kept(path, _pages)))


def _pages() -> bytes:
    from simplemma.strategies import DefaultDictionaryFactory

    pages = defaultdict[str, list[str]](list)
    for word, base in DefaultDictionaryFactory().get_dictionary("en").items():
        pages[word[:_PAGE_LETTERS]] += word, base
    return json.dumps({letters: _SEPARATOR.join(page) for letters, page in pages.items()}).encode()


@cache
def _lemmatizer() -> "Lemmatizer":
    from simplemma import Lemmatizer
    from simplemma.strategies import DefaultStrategy

    return Lemmatizer(lemmatization_strategy=DefaultStrategy(dictionary_factory=_dictionary()))
