"""Questions as data: `{"op": "before", "event": "pay the fare"}`."""

import inspect
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from kb.api.base import QUESTIONS, SCENARIOS_IN_MEMORY, Base
from kb.errors import EncoderError, InputError, KBError, NotFoundError
from kb.limits import MAX_STEP_CHARACTERS
from kb.store import indexes, scenarios
from kb.text.memory import recent_embeddings
from kb.text.wording import check_text, wording

if TYPE_CHECKING:
    from pydantic import BaseModel

_REQUESTS_PER_READ = 1024
_PHRASE_ARGUMENTS = ("event", "first", "second", "steps", "options")


class Batching(Base):
    def answer(self, request: object) -> Any:
        """Answer the question that a request names in `op`, with its other fields as arguments."""
        op, arguments = _checked(type(self), request)
        return getattr(self, op)(**arguments)

    def batch(self, requests: Iterable[object]) -> Iterator[Any]:
        """Answer many requests in order. One that fails gives its `KBError` in place of an answer.

        The answers are those that the requests would get alone, only sooner.
        """
        remaining = iter(requests)
        while chunk := list(islice(remaining, _REQUESTS_PER_READ)):
            yield from self._store.read(lambda: self._answer_all(chunk))

    def _answer_all(self, requests: list[object]) -> list[Any]:
        self._read_ahead(requests)
        answers = []
        for request in requests:
            try:
                answers.append(self.answer(request))
            except (InputError, NotFoundError, EncoderError) as error:
                answers.append(error)
        return answers

    def _read_ahead(self, requests: list[object]) -> None:
        """Encoding and matching are far quicker on many phrases at once."""
        by_scenario: dict[str | None, list[str]] = {}
        for request in requests:
            if isinstance(request, dict) and isinstance(
                name := request.get("scenario"), str | None
            ):
                by_scenario.setdefault(name, []).extend(_phrases(request))
        to_embed: dict[str, list[str]] = {}
        to_read = []
        for name, phrases in by_scenario.items():
            with suppress(KBError):  # reported when the request is answered
                if name is None:
                    encoders = list(indexes.topics(self._store))
                else:
                    knowledge = self._knowledge(scenarios.named(self._store, name))
                    matcher, encoders = knowledge.matcher, [knowledge.model.settings.encoder]
                    if len(unread := matcher.unread(phrases)) > 1:
                        to_read.append((knowledge.graph.scenario, unread))
                    phrases = [text for text in unread if not matcher.is_stored(text)]
                for encoder in encoders:
                    to_embed.setdefault(encoder, []).extend(map(wording, phrases))
        for encoder, texts in filter(itemgetter(1), to_embed.items()):
            with suppress(EncoderError):
                recent_embeddings(encoder).embed(texts)
        for scenario, unread in to_read[-SCENARIOS_IN_MEMORY:]:
            with suppress(EncoderError):
                self._knowledge(scenario).matcher.read_ahead(unread)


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


@cache
def arguments_model(api: type, op: str) -> "type[BaseModel]":
    """A question's arguments, read off its method."""
    from pydantic import ConfigDict, create_model

    _, *parameters = inspect.signature(getattr(api, op)).parameters.values()
    fields: dict[str, Any] = {
        p.name: (p.annotation, ... if p.default is p.empty else p.default) for p in parameters
    }
    return create_model(f"{op.title()}Arguments", __config__=ConfigDict(extra="forbid"), **fields)


def _checked(api: type, request: object) -> tuple[str, dict[str, Any]]:
    from pydantic import ValidationError

    if isinstance(request, InputError):  # a line that could not be parsed
        raise request
    if not isinstance(request, dict) or (op := request.get("op")) not in QUESTIONS:
        raise InputError(f'Give an object whose "op" is one of {", ".join(QUESTIONS)}.')
    try:
        given = {name: value for name, value in request.items() if name != "op"}
        return op, vars(arguments_model(api, op).model_validate(given))
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:5])
        raise InputError(f"Bad arguments for {op}. {'; '.join(problems)}.") from error
