"""Writes the default encoder's vectors that the package holds.

They are a sample of wordings, on which other encoders are fitted, and `kb.matching.everyday`.
Run after the default encoder has changed: python -m training.reference
"""

from collections import defaultdict

import numpy as np

from kb.arrays import Floats
from kb.embedding.calibration import REFERENCE
from kb.embedding.encoder import load_encoder
from kb.embedding.phrases import pack, unpack
from kb.english.wording import wording
from kb.library import Script
from kb.matching import everyday
from kb.matching.stories import Story
from training.splits import name_hash, training

_WORDINGS = 2400  # each costs a user about a millisecond, once
_MOST_CHARACTERS = 45
_VAGUE_NAMES = 0.05
_RIDGE = 5


def _sample(script: Script) -> list[str]:
    """Return two short wordings for each of four events."""
    by_event = defaultdict(set)
    for step in (step for sequence in script.sequences for step in sequence):
        if len(step.events) == 1 and len(step.text) < _MOST_CHARACTERS:
            by_event[step.events].add(wording(step.text))
    events = [sorted(texts) for texts in by_event.values() if len(texts) > 1]
    return [text for texts in events[1::2][:4] for text in (texts[0], texts[-1])]


def write_wordings() -> None:
    """Write the sample of wordings."""
    found = (text for script in sorted(training(), key=name_hash) for text in _sample(script))
    texts = list(dict.fromkeys(found))[:_WORDINGS]
    np.savez_compressed(REFERENCE, texts=texts, packed=load_encoder().embed(texts).packed)


def write_everyday() -> None:
    """Write each training script's topic, how near to it a name is, and what marks an action."""
    embed, topics, nearness = load_encoder().embed, [], []
    for script in training():
        steps = {wording(step.text) for sequence in script.sequences for step in sequence}
        topics.append(embed(sorted(steps)).mean_topic)
        nearness.append(embed([wording(script.name)]).topics[0] @ topics[-1])
    telling_name = np.quantile(nearness, _VAGUE_NAMES)
    np.savez_compressed(
        everyday.FILE, topics=pack(np.array(topics)), telling_name=telling_name, action=_action()
    )


def _action() -> Floats:
    """Return a ridge regression from a clause's views to whether its sentence tells an event."""
    texts, tells = [], []
    for script in training():
        story = Story.from_sentences([sentence.text for sentence in script.story])
        texts += [clause.text for clause in story.clauses]
        tells += [bool(script.story[owner].events) for owner in story.owners]
    views = unpack(load_encoder().embed(texts).packed).reshape(len(texts), -1)
    mean, share = views.mean(axis=0), np.mean(tells)
    views -= mean
    weights = np.linalg.solve(views.T @ views + _RIDGE * np.eye(len(mean)), views.T @ tells)
    return np.append(weights, share - mean @ weights).astype(np.float32)


if __name__ == "__main__":
    write_wordings()
    write_everyday()
