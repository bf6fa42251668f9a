"""How a scenario is induced, and the methods and rankers to choose from."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from kb.errors import InputError

DEFAULT_ENCODER = "minilm-scripts-1"
FULL_ENCODER = "Xenova/all-MiniLM-L6-v2"  # whose tokenizer and word vectors the default uses
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ENGLISH_ENCODERS = DEFAULT_ENCODER, FULL_ENCODER

# Imported only when chosen: the papers' systems need the extra `train`.
METHODS = {
    "consensus": "kb.induction.consensus:consensus",
    "regneri": "kb.papers.regneri:regneri",
    "levenshtein": "kb.papers.regneri:levenshtein",
    "clustering": "kb.papers.regneri:clustering",
    "intervals": "kb.papers.modi_titov:intervals",
}
RANKERS = {
    "kernel": "kb.induction.ranker:KernelRanker",
    "modi-titov": "kb.papers.modi_titov:ModiTitovRanker",
    "verb-embedding": "kb.papers.modi_titov:VerbEmbeddingRanker",
    "verb-frequency": "kb.papers.verbs:VerbFrequencyRanker",
}


def current_encoder(name: str) -> str:
    """Return the default encoder for an earlier default's name, and any other name as it is."""
    return DEFAULT_ENCODER if name == "minilm-distilled-1" else name


@dataclass(frozen=True)
class Settings:
    method: str = "consensus"
    ranker: str = "kernel"
    granularity: float = 0.0
    encoder: str = DEFAULT_ENCODER

    def __post_init__(self) -> None:
        object.__setattr__(self, "encoder", current_encoder(self.encoder))
        for kind, name, known in ("method", self.method, METHODS), ("ranker", self.ranker, RANKERS):
            if name not in known:
                raise InputError(f"There is no {kind} {name!r}. Choose from {', '.join(known)}.")
        if not -1 <= self.granularity <= 1:
            raise InputError("Granularity runs from -1 (coarser events) to 1 (finer ones).")

    def load_method(self) -> Any:
        return resolve_name(METHODS[self.method])

    def load_ranker(self) -> Any:
        return resolve_name(RANKERS[self.ranker])
