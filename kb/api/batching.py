"""Questions as data: `{"op": "before", "event": "pay the fare"}`."""

import inspect
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, Any

from kb.api.base import QUESTIONS, Base
from kb.errors import InputError, KBError, NotFoundError
from kb.limits import MAX_STEP_CHARACTERS
from kb.store import scenarios, topics
from kb.text.memory import recent_embeddings
from kb.text.wording import check_text, wording

if TYPE_CHECKING:
    from pydantic import BaseModel

_REQUESTS_PER_READ = 512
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
        self._embed_ahead([request for request in requests if isinstance(request, dict)])
        answers = []
        for request in requests:
            try:
                answers.append(self.answer(request))
            except (InputError, NotFoundError) as error:
                answers.append(error)
        return answers

    def _embed_ahead(self, requests: list[dict[str, Any]]) -> None:
        """The encoder is far quicker on many texts at once."""
        wanted: dict[str, list[str]] = {}
        for request in requests:
            values = [request.get(name) for name in _PHRASE_ARGUMENTS]
            listed = [text for v in values for text in (v if isinstance(v, list) else [v])]
            phrases = [text for text in listed[:100] if isinstance(text, str)]
            with suppress(KBError):  # reported when the request is answered
                for phrase in phrases:
                    check_text(phrase, "", MAX_STEP_CHARACTERS)
                if isinstance(name := request.get("scenario"), str):
                    knowledge = self._knowledge(scenarios.named(self._store, name))
                    phrases = [text for text in phrases if not knowledge.matcher.is_stored(text)]
                    encoders = [knowledge.model.settings.encoder]
                else:
                    encoders = list(topics.topics(self._store))
                for encoder in encoders:
                    wanted.setdefault(encoder, []).extend(map(wording, phrases))
        for encoder, texts in wanted.items():
            if texts:
                recent_embeddings(encoder).embed(texts)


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
