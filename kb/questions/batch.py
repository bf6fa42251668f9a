"""Questions as data: `{"op": "before", "event": "pay the fare"}`."""

import inspect
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from itertools import islice
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from kb.embedding.encoder import recent_embeddings
from kb.english.wording import check_text, wording
from kb.errors import EncoderError, InputError, KBError, NotFoundError
from kb.limits import MAX_STEP_CHARACTERS
from kb.matching.events import Matcher
from kb.matching.scoring import PhraseMatch
from kb.store import graphs, indexes
from kb.store.store import Store

if TYPE_CHECKING:
    from pydantic import BaseModel, ValidationError

_REQUESTS_PER_READ = 512
_CHUNKS_AHEAD = 2
_PHRASE_ARGUMENTS = ("event", "first", "second", "steps", "options")

Meanings = dict[Matcher, list[PhraseMatch]]


def answer_all(
    store: Store, requests: Iterable[object], answer: Callable[[object], Any]
) -> Iterator[Any]:
    """Yield each request's answer, or the error that concerns only that request."""

    def answered(chunk: list[object], read_ahead: Callable[[], Meanings]) -> list[Any]:
        for matcher, meanings in read_ahead().items():
            matcher.remember(meanings)
        answers = []
        for request in chunk:
            try:
                answers.append(answer(request))
            except (InputError, NotFoundError, EncoderError) as error:
                answers.append(error)
        return answers

    # Other threads match the phrases of the next chunks while this one is answered.
    remaining, waiting = iter(requests), deque[Callable[[], list[Any]]]()
    with ThreadPoolExecutor(_CHUNKS_AHEAD) as helpers:
        while chunk := list(islice(remaining, _REQUESTS_PER_READ)):
            if waiting or len(chunk) == _REQUESTS_PER_READ:
                unread = store.read(partial(_unread, store, chunk))
                waiting.append(partial(answered, chunk, helpers.submit(_meanings, *unread).result))
            else:  # nothing could overlap, and the service's many short batches need one read each
                waiting.append(partial(answered, chunk, partial(_meanings_now, store, chunk)))
            if len(waiting) > _CHUNKS_AHEAD:
                yield from store.read(waiting.popleft())
        while waiting:
            yield from store.read(waiting.popleft())


@cache
def arguments_model(method: Callable[..., Any]) -> "type[BaseModel]":
    """Return a model of a question's arguments, read off its method."""
    from pydantic import ConfigDict, create_model

    _, *parameters = inspect.signature(method, eval_str=True).parameters.values()
    fields: dict[str, Any] = {
        p.name: (p.annotation, ... if p.default is p.empty else p.default) for p in parameters
    }
    name = f"{method.__name__.title()}Arguments"
    return create_model(name, __config__=ConfigDict(extra="forbid"), **fields)


def checked(request: object, methods: dict[str, Callable[..., Any]]) -> tuple[str, dict[str, Any]]:
    """Return the name of the question that a request asks, and its valid arguments."""
    from pydantic import ValidationError

    if isinstance(request, InputError):  # a line that could not be parsed
        raise request
    if not isinstance(request, dict) or (op := request.get("op")) not in list(methods):
        raise InputError(f'Give an object whose "op" is one of {", ".join(methods)}.')
    try:
        given = {name: value for name, value in request.items() if name != "op"}
        return op, vars(arguments_model(methods[op]).model_validate(given))
    except ValidationError as error:
        raise bad_arguments(op, error) from error


def bad_arguments(op: str, error: "ValidationError") -> InputError:
    """Return an error that names the first few arguments that are at fault."""
    problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:5])
    return InputError(f"Bad arguments for {op}. {'; '.join(problems)}.")


def _unread(
    store: Store, requests: list[object]
) -> tuple[dict[str, list[str]], dict[Matcher, list[str]]]:
    """Return the requests' new wordings by their encoder, and their phrases by their matcher."""
    by_scenario: dict[str | None, list[str]] = {}
    for request in requests:
        if isinstance(request, dict) and isinstance(name := request.get("scenario"), str | None):
            by_scenario.setdefault(name, []).extend(_phrases(request))
    to_embed: dict[str, list[str]] = {}
    to_match: dict[Matcher, list[str]] = {}
    for name, phrases in by_scenario.items():
        with suppress(KBError):  # reported when the request is answered
            if name is None:
                encoders = list(indexes.topics(store))
            else:
                graph = graphs.named(store, name)
                matcher, encoders = graph.derived(Matcher), [graph.index.settings.encoder]
                unread = matcher.unread(phrases)
                if len(unread) > 1 and len(to_match) < graphs.GRAPHS_IN_MEMORY:
                    to_match[matcher] = unread
                phrases = [text for text in unread if not matcher.is_stored(text)]
            for encoder in encoders:
                to_embed.setdefault(encoder, []).extend(map(wording, phrases))
    return to_embed, to_match


def _meanings(to_embed: dict[str, list[str]], to_match: dict[Matcher, list[str]]) -> Meanings:
    """Embed and match phrases, which is far quicker for many at once. This needs no store."""
    for encoder, texts in filter(itemgetter(1), to_embed.items()):
        with suppress(EncoderError):
            recent_embeddings(encoder).embed(texts)
    found = {}
    for matcher, phrases in to_match.items():
        with suppress(EncoderError):
            found[matcher] = matcher.meanings(phrases)
    return found


def _meanings_now(store: Store, requests: list[object]) -> Meanings:
    return _meanings(*_unread(store, requests))


def _phrases(request: dict[str, Any]) -> list[str]:
    """Empty if one is bad, which is reported when the request is answered."""
    values = [request[name] for name in _PHRASE_ARGUMENTS if name in request]
    listed = [text for v in values for text in (v[:100] if isinstance(v, list) else [v])]
    phrases = [text for text in listed if isinstance(text, str)]
    try:
        for phrase in phrases:
            check_text(phrase, "", MAX_STEP_CHARACTERS)
    except InputError:
        return []
    return phrases
