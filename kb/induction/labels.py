"""An event's label: the wording that best covers its steps, as a clean imperative."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from kb.arrays import Floats
from kb.english.dictionary import base_form, is_english
from kb.english.negation import is_negated
from kb.english.wording import WORD, cased_wording, wording
from kb.english.words import NO_VERBS, is_verb, lemma
from kb.induction.parameters import FITTED
from kb.induction.profiles import Profile

_CANDIDATES = 8
_SHORT_LABEL = 5  # words
_MOST_STEPS_READ = 2000
_LEAD_IN = re.compile(
    r"(?:(?:and|then|first|next|finally|lastly|now|please|afterwards?),? )*"
    r"(?P<subject>(?:i|we|you|he|she|they)(?:'ll)? "
    r"(?:(?:will|would|should|must|then|also|just|always|usually|have to|need to) )*)?",
    re.IGNORECASE,
)
_SUBJECTS = re.compile(r"\b(?:i|we|he|she)\b", re.IGNORECASE)
_AS_ADDRESSED = {"my": "your", "our": "your", "me": "you", "myself": "yourself"}


def labels(profiles: list[Profile], as_written: bool, given: dict[int, str]) -> list[str]:
    """Return each event's label, which may be `given`. A log's names are taken `as_written`.

    Larger events choose first, so that two get one label only if they have no other.
    """
    names = [given.get(event, "") for event in range(len(profiles))]
    taken = set(map(wording, given.values()))
    casing = _Casing(profiles[0].entries.texts if profiles else [])
    unnamed = (event for event in range(len(profiles)) if event not in given)
    for event in sorted(unnamed, key=lambda event: -len(profiles[event].members)):
        profile = profiles[event]
        uses = Counter[str]()
        for text, times in profile.as_written(_best(profile, taken)).items():
            uses[text if as_written else imperative(casing.plain(text))] += times
        names[event] = min(uses, key=lambda text: (-uses[text], text.isupper(), text.swapcase()))
        taken.add(wording(names[event]))
    return names


def _best(profile: Profile, taken: set[str]) -> int:
    """Return the place in `profile.rows` of the wording that gives the best free label."""
    if len(profile.rows) == 1:
        return 0
    texts, features = candidates(profile)
    scores = (features @ FITTED.label_weights).round(6).tolist()
    return max(range(len(texts)), key=lambda place: (texts[place] not in taken, scores[place]))


def candidates(profile: Profile) -> tuple[list[str], Floats]:
    """Return the labels that an event's most central wordings give, and their features."""
    wordings = profile.entries.corpus.wordings.texts
    texts = [imperative(wordings[row]) for row in profile.rows[:_CANDIDATES]]
    words = np.array([len(text.split()) for text in texts])
    columns: list[ArrayLike] = [
        profile.cosines[:_CANDIDATES],
        np.log(profile.uses[:_CANDIDATES]),
        [_is_verb(text.split()[0]) for text in texts],
        words == 1,
        np.log(np.maximum(words / _SHORT_LABEL, 1)),
        [not {"it", "them"}.isdisjoint(text.split()) for text in texts],
    ]
    return texts, np.column_stack(columns)


def imperative(text: str) -> str:
    """Return a step as an instruction, or unchanged where that might alter what it says.

    >>> imperative("then I paid my fare and sat down")
    'pay your fare and sit down'
    >>> imperative("the bus arrives")
    'the bus arrives'
    """
    if text.partition(" ")[0] in FITTED.verbs:
        return text
    lead_in = _LEAD_IN.match(text)
    assert lead_in  # all of it is optional
    first, *rest = text[lead_in.end() :].split(" ")
    subject, has_object = lead_in["subject"], bool(rest) and rest[0] in NO_VERBS
    if not first.isalpha() or (not lead_in[0] and (_is_verb(first) or first.endswith("s"))):
        return text
    verb = first if first in FITTED.verbs and first != "saw" else _base_form(first)
    # Only what follows tells "baking the cake" from "baking powder", or "next, stop" from a stop.
    is_set_off = verb == first and not lead_in[0].lower().endswith(("first ", "next "))
    is_auxiliary = verb in ("be", "can") or (verb in ("have", "do") and not has_object)
    if not (subject or has_object or is_set_off) or is_auxiliary or not _is_verb(verb):
        return text
    if is_negated(text.lower()) or _SUBJECTS.search(" ".join(rest)):
        return text
    words = [verb]
    for word, following in zip(rest, [*rest[1:], ""], strict=False):
        is_next_verb = verb != first and words[-1] in ("and", "then") and following in NO_VERBS
        if is_next_verb and _base_form(word) in FITTED.verbs:
            word = _base_form(word)
        words.append(_AS_ADDRESSED.get(word, word))
    return " ".join(words)


def _base_form(word: str) -> str:
    stem = word.removesuffix("ing")  # the dictionary has many of these as nouns
    forms = [lemma(word), stem + "e", stem, stem[:-1]] if stem != word else []
    return next((form for form in forms if form in FITTED.verbs), lemma(word) if word else word)


@lru_cache(10_000)
def _is_verb(word: str) -> bool:
    return word in FITTED.verbs or (word.isalpha() and lemma(word) == word and is_verb(word))


class _Casing:
    """Tells the capitals of names and acronyms from those of style, by how the writers use them."""

    def __init__(self, steps: Sequence[str]) -> None:
        self._steps = steps

    def plain(self, text: str) -> str:
        """Return a text with no capital but those of names and acronyms."""
        first, space, rest = text.partition(" ")
        is_plain_verb = first.istitle() and first.lower() in FITTED.verbs
        if rest == rest.lower() and (first.islower() or is_plain_verb):  # as most steps are
            return first.lower() + space + rest
        words = WORD.findall(text)
        shouted = text.isupper()
        if _is_title(words):
            # "Pay The Fare" is a style, but "Visit New York" may well name something.
            is_style = shouted or self._mostly_titles
            is_style |= any(word.istitle() and word.lower() in NO_VERBS for word in words[1:])
            text = WORD.sub(lambda word: self._lowered(word[0], shouted, is_style), text)
        if not words or not text.startswith(words[0]):
            return text
        in_english = 2 * sum(is_english(word.lower()) for word in words) > len(words)
        first = self._lowered(words[0], shouted and len(words[0]) > 3, in_english, is_first=True)
        return first + text[len(words[0]) :]

    def _lowered(self, word: str, shouted: bool, if_common: bool, is_first: bool = False) -> str:
        lower = word.lower()
        if word in (lower, "I") or not (shouted or word == word.capitalize()):
            return word
        if (is_first and lower in FITTED.verbs) or lower in NO_VERBS:
            return lower
        if self._uses[lower] > self._uses[word]:
            return lower
        is_name = self._uses[word] or not (_is_verb(lower) or _is_common_word(lower))
        return lower if if_common and not is_name else word

    @cached_property
    def _uses(self) -> Counter[str]:
        """How often each word is written so, where neither place nor style explains a capital."""
        sentences = (words for words in self._words if not _is_title(words))
        return Counter(word for words in sentences for word in words[words[0][0].isupper() :])

    @cached_property
    def _mostly_titles(self) -> bool:
        return sum(map(_is_title, self._words)) > max(1, len(self._words) / 2)

    @cached_property
    def _words(self) -> list[list[str]]:
        steps = islice(dict.fromkeys(self._steps), _MOST_STEPS_READ)
        return [words for step in steps if (words := WORD.findall(cased_wording(step)))]


def _is_title(words: list[str]) -> bool:
    return len(words) > 1 and all(not word[0].islower() or word in NO_VERBS for word in words)


def _is_common_word(word: str) -> bool:
    """Say whether the English dictionary has a lower-case word, and not as a name."""
    return is_english(word) and base_form(word).islower()
