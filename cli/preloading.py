"""Loading the networks on another core, while the command imports the rest and opens its store."""

from collections.abc import Callable
from contextlib import suppress
from threading import Thread

from kb.embedding import files, networks
from kb.embedding.encoder import load_encoder
from kb.errors import EncoderError


def preload(with_parser: bool) -> None:
    """Begin to load the default encoder, unless that would download it."""
    if not files.is_default_on_disk():
        return
    networks.runtime()  # an import would only take turns with this thread's
    loaders: list[Callable[[], object]] = [load_encoder]
    if with_parser:
        from kb.questions.parser import load_parser

        loaders.append(load_parser)

    def load() -> None:
        with suppress(EncoderError):  # the question meets it again, if it needs the encoder
            for loader in loaders:
                loader()

    Thread(target=load).start()
