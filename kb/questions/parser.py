"""The trained parser: what kind of question a text is, and which of its words name what."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from threading import Condition
from typing import Any

import numpy as np
from cachetools import cached

from kb.arrays import Floats, sigmoid, softmax
from kb.embedding import files
from kb.embedding.encoder import load_encoder
from kb.embedding.networks import session
from kb.english.wording import wording

NETWORK = Path(__file__).with_name("parser.onnx")
MOST_TOKENS = 512
WORD_OR_MARK = re.compile(r"\w+|\S")

_ONE, _TWO, _ANY = range(1, 2), range(2, 3), range(MOST_TOKENS)
# Each kind of question, with how many events it may name. `docs/questions.md` has examples.
KINDS = {
    **dict.fromkeys(["order", "adjacent", "why", "between"], _TWO),
    **dict.fromkeys(["earlier", "later", "side", "same"], _TWO),
    **dict.fromkeys(["before", "just-before", "after", "just-after", "already"], _ANY[1:3]),
    **dict.fromkeys(["when", "required", "optional", "if"], _ONE),
    **dict.fromkeys(["needs", "who", "where", "with", "involved"], _ANY[:2]),
    **dict.fromkeys(["first", "last", "how"], _ANY[:1]),
    **dict.fromkeys(["next", "missing", "check"], _ANY[1:]),
    "choose": _ANY,
    "sort": _ANY[2:],
    "other": _ANY[:0],
}
DIRECTED = "order", "adjacent", "why", "between"  # these put one of their two events first
# A word's tag is 0 outside every span. Role n's spans open with 2n + 1 and go on with 2n + 2.
ROLES = "event", "option", "activity"
TAGS = 1 + 2 * len(ROLES)

# The answer to the first kind of each pair serves for the second too, so in doubt it is given.
_NESTED, _WIDE_ENOUGH = [("after", "next"), ("before", "already")], 0.25
_BEAM, _TAGGINGS_PER_KIND = 24, 3
_ARITY_WEIGHT = 0.5  # the words are tagged one by one, so their number of spans is a weak witness
_LEAST_CHANCE = 0.002

Tokens = list[int]
Spans = list[list[list[int]]]  # for each role its spans, each as the numbers of its words


@dataclass(frozen=True)
class Parse:
    """One way to understand a question."""

    kind: str
    events: tuple[str, ...] = ()  # for a directed kind, the one that it puts first comes first
    options: tuple[str, ...] = ()
    activity: str = ""  # the words that name the scenario, if any do
    probability: float = 1.0

    @property
    def phrases(self) -> list[str]:
        return [*self.events, *self.options]


def parse(question: str) -> list[Parse]:
    """Return the likely ways to understand a question, best first. There is at least one."""
    plain = wording(question)
    words = list(WORD_OR_MARK.finditer(plain))
    tokens, starts = tokenise([word[0] for word in words])
    kinds, tags = _run(tokens)
    return decode(plain, words[: len(starts)], kinds, tags[starts])


def tokenise(words: list[str]) -> tuple[Tokens, list[int]]:
    """Return the tokens of as many words as fit between the markers, and where each one starts."""
    opening, closing = load_encoder().tokens("")
    tokens, starts = [opening], []
    for word in words:
        if len(tokens) + len(pieces := _pieces(word)) >= MOST_TOKENS:
            break
        starts.append(len(tokens))
        tokens += pieces
    return [*tokens, closing], starts


def decode(text: str, words: list[re.Match[str]], kinds: Floats, tags: Floats) -> list[Parse]:
    """Return the parses whose spans suit their kind, from the network's scores.

    `tags` has a row for each word: the scores of its tags, and last the log-odds that it belongs
    to the event which a directed question puts first.
    """
    by_kind = dict(zip(KINDS, softmax(kinds).tolist(), strict=True))
    found = [Parse("other", probability=by_kind.pop("other"))]
    for wide, narrow in _NESTED:
        if by_kind[wide] > by_kind[narrow] * _WIDE_ENOUGH:
            by_kind[wide] += by_kind[narrow]
    taggings = _best_taggings(softmax(tags[:, :TAGS]))
    for kind, of_kind in by_kind.items():
        if of_kind < _LEAST_CHANCE:
            continue
        fitting = [(chance, spans) for chance, spans in taggings if _suits(kind, spans)]
        # A word more or less in a span seldom matters, so the best has the chance of them all.
        of_spans = sum(chance for chance, _ in fitting) ** _ARITY_WEIGHT
        for chance, spans in fitting[:_TAGGINGS_PER_KIND]:
            events, options, activity = (
                tuple(text[words[span[0]].start() : words[span[-1]].end()] for span in own)
                for own in spans
            )
            orders = {events: 1.0}
            if kind in DIRECTED:
                one, other = (tags[span, TAGS].mean() for span in spans[0])
                as_told = float(sigmoid((one - other) / 2))
                orders = {events[::-1]: 1 - as_told, events: as_told}
            likelihood = of_kind * of_spans * chance / fitting[0][0]
            found += [
                Parse(kind, ordered, options, " ".join(activity), likelihood * of_order)
                for ordered, of_order in orders.items()
            ]
    return sorted(found, key=lambda each: -each.probability)


def _suits(kind: str, spans: Spans) -> bool:
    events, options, _ = map(len, spans)
    return events in KINDS[kind] and (options > 1 if kind == "choose" else not options)


def _best_taggings(chances: Floats) -> list[tuple[float, Spans]]:
    """Return the likeliest taggings, in which a span opens before it goes on, and their shares."""
    beam: list[tuple[float, tuple[int, ...]]] = [(1.0, (0,))]
    for row in chances.tolist():
        # Any word may open an event, so that every tagging has a way to go on.
        likely = [(tag, p) for tag, p in enumerate(row) if p >= _LEAST_CHANCE or tag == 1]
        longer = [
            (chance * p, (*tags, tag))
            for chance, tags in beam
            for tag, p in likely
            if tag % 2 or not tag or tags[-1] in (tag, tag - 1)
        ]
        beam = sorted(longer, reverse=True)[:_BEAM]
    total = sum(chance for chance, _ in beam)
    return [(chance / total, _spans(tags[1:])) for chance, tags in beam]


def _spans(tagging: tuple[int, ...]) -> Spans:
    spans: Spans = [[] for _ in ROLES]
    for word, tag in enumerate(tagging):
        if tag % 2:
            spans[tag // 2].append([word])
        elif tag:
            spans[tag // 2 - 1][-1].append(word)
    activity = spans[-1]
    if len(activity) == 2 and activity[1][0] - activity[0][-1] == 2:  # "pay" at "the store"
        spans[-1] = [activity[0] + activity[1]]
    return spans


@lru_cache(1 << 15)
def _pieces(word: str) -> Tokens:
    """The tokenizer drops a control character. It stands as a mark, so that it has a token."""
    return load_encoder().tokens(word)[1:-1] or _pieces("-")


def _run(tokens: Tokens) -> tuple[Floats, Floats]:
    network, word_vectors = load_parser()
    kinds, tags = network.run(None, {"words": word_vectors[None, tokens]})
    return kinds[0], tags[0]


@cached({}, condition=Condition())  # so that one thread waits for another's loading
def load_parser() -> tuple[Any, Floats]:
    """Return the parser's network, and the word vectors that it reads."""
    return session(NETWORK), np.asarray(np.load(files.word_vectors(), mmap_mode="r"))
