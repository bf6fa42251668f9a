"""From what people wrote to a corpus: spelling corrected, steps split into parts, all embedded."""

from dataclasses import dataclass

import numpy as np

from kb.induction.corpus import Corpus
from kb.induction.recurrence import closed_vocabulary
from kb.text.encoder import Encoder
from kb.text.memory import EmbeddingMemory
from kb.text.parts import leading_verbs, split_step
from kb.text.spelling import Speller
from kb.text.wording import wording


@dataclass(frozen=True)
class Prepared:
    corpus: Corpus
    slots: list[list[int]]  # for each entry of each sequence, the step it is part of, from 0


def prepare(
    sequences: list[tuple[str, ...]], encoder: Encoder, memory: EmbeddingMemory, split: bool
) -> Prepared:
    plain = {text: wording(text) for sequence in dict.fromkeys(sequences) for text in sequence}
    written = [tuple(plain[text] for text in sequence) for sequence in sequences]
    names = closed_vocabulary(written)
    speller = Speller((text for sequence in written for text in sequence), encoder.knows)
    spelt = {text: text if text in names else speller.correct(text) for text in set(plain.values())}
    verbs = leading_verbs(spelt.values())
    parts = {
        text: split_step(correct, verbs) if split and not names else [correct]
        for text, correct in spelt.items()
    }

    rows: dict[str, int] = {}
    entries = [
        np.array([rows.setdefault(part, len(rows)) for text in sequence for part in parts[text]])
        for sequence in written
    ]
    slots = [[slot for slot, text in enumerate(s) for _ in parts[text]] for s in written]
    illegible = frozenset(text for text in rows if not encoder.can_read(text))
    return Prepared(Corpus(memory.embed(list(rows)), entries, illegible), slots)
