"""Writes the sample of wordings, with the default's vectors, on which other encoders are fitted.

Run after the default encoder has changed: python -m training.reference
"""

from collections import defaultdict

import numpy as np

from kb.embedding.calibration import REFERENCE
from kb.embedding.encoder import load_encoder
from kb.english.wording import wording
from kb.library import Script
from training.splits import name_hash, training

_WORDINGS = 2400  # each costs a user about a millisecond, once
_MOST_CHARACTERS = 45


def _sample(script: Script) -> list[str]:
    """Return two short wordings for each of four events."""
    by_event = defaultdict(set)
    for step in (step for sequence in script.sequences for step in sequence):
        if len(step.events) == 1 and len(step.text) < _MOST_CHARACTERS:
            by_event[step.events].add(wording(step.text))
    events = [sorted(texts) for texts in by_event.values() if len(texts) > 1]
    return [text for texts in events[1::2][:4] for text in (texts[0], texts[-1])]


if __name__ == "__main__":
    found = (text for script in sorted(training(), key=name_hash) for text in _sample(script))
    texts = list(dict.fromkeys(found))[:_WORDINGS]
    np.savez_compressed(REFERENCE, texts=texts, packed=load_encoder().embed(texts).packed)
