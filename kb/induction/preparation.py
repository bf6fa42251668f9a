"""From what people wrote to a corpus: spelling corrected, steps split into parts, all embedded."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import chain

import numpy as np

from kb.arrays import Array, Ints, Runs, split_like
from kb.columns import Codebook, Coded, StepIds
from kb.embedding.encoder import EmbeddingMemory, Encoder, load_encoder
from kb.embedding.phrases import Phrases
from kb.english.clauses import split_step
from kb.english.spelling import Speller
from kb.english.wording import wording
from kb.english.words import leading_verbs
from kb.induction.parameters import FITTED
from kb.induction.recurrence import closed_vocabulary
from kb.induction.task import Corpus, Task
from kb.sequences import slot_of


@dataclass(frozen=True)
class Entries:
    """Every part of every step that carries weight, in the order of the corpus."""

    corpus: Corpus
    steps: StepIds
    part_array: Ints  # from 1
    texts: Coded[str]  # the whole step as written

    @cached_property
    def parts(self) -> list[int]:
        return self.part_array.tolist()

    @cached_property
    def rows(self) -> Ints:
        return Runs.of(self.corpus.sequences).values

    @cached_property
    def owners(self) -> Ints:
        return Runs.of(self.corpus.sequences).owners

    def by_sequence(self, values: Array) -> Runs:
        return split_like(self.corpus.sequences, values)


def in_corpus_order(task: Task) -> list[str]:
    """Return the sequences' ids by the hash of their steps, so that file order has no say."""
    return list(task.corpus_order)


Parts = dict[str, list[str]]


@lru_cache(50_000)  # scenarios share most of their words
def _knows(encoder: Encoder, word: str) -> bool:
    return encoder.knows(word)


def parts_of(task: Task, ids: list[str]) -> tuple[Parts, Parts]:
    """Return the rightly spelt wordings that these sequences' steps are compared as.

    They are given by text, and for labelled steps by id, with a wording for each label.
    """
    texts, lengths = task.texts(ids)
    plain = {text: wording(text) for text in texts.values}
    distinct = Coded.of(plain.values())
    written = distinct.take(texts.codes)
    recurring = closed_vocabulary(Runs.cut(written.codes, lengths))
    names = {written.values[code] for code in recurring}
    knows = partial(_knows, load_encoder(task.settings.encoder))
    uses = Counter(dict(zip(written.values, np.bincount(written.codes).tolist(), strict=True)))
    speller = Speller(uses, knows)
    spelt = {text: text if text in names else speller.correct(text) for text in set(plain.values())}
    verbs = FITTED.verbs | leading_verbs(spelt.values())
    splits = task.settings.method == "consensus" and not names
    parts = {text: split_step(right, verbs) if splits else [right] for text, right in spelt.items()}
    labelled = {}
    for id in filter(task.labels.__contains__, ids):
        for step, text in zip(task.step_ids(id), task.sequences[id], strict=True):
            if (labels := task.labels[id].of(slot_of(step))) is not None:
                split, wanted = parts[plain[text]], max(len(labels), 1)
                labelled[step] = split if len(split) == wanted else [spelt[plain[text]]] * wanted
    return {text: parts[plain[text]] for text in plain}, labelled


@dataclass(frozen=True)
class Prepared:
    """A prepared task has the `parts_of` all its sequences, and a memory of their embeddings."""

    task: Task
    parts: tuple[Parts, Parts]
    memory: EmbeddingMemory


def prepared(tasks: list[Task]) -> list[Prepared]:
    """Prepare tasks that have one encoder. It is faster on the texts of several than of each."""
    known = [task.embedded for task in tasks if task.embedded is not None]
    memory = EmbeddingMemory(load_encoder(tasks[0].settings.encoder), _joined(known))
    ready = [Prepared(task, parts_of(task, task.corpus_order), memory) for task in tasks]
    if tasks[1:]:
        memory.embed([part for each in ready for own in each.parts[0].values() for part in own])
    return ready


def _joined(lists: list[Phrases]) -> Phrases | None:
    if not lists:
        return None
    texts = [text for phrases in lists for text in phrases.texts]
    return Phrases(texts, np.concatenate([phrases.packed for phrases in lists]))


def entries_of(
    task: Task,
    ids: list[str],
    memory: EmbeddingMemory,
    parts: Parts,
    parts_by_step: Parts,
) -> Entries:
    """Embed the parts of these sequences' steps. `parts_by_step` overrides `parts` by step id."""
    texts, lengths = task.texts(ids)
    steps = StepIds.of(ids, lengths, task.slots)
    split = Coded([parts[text] for text in texts.values], texts.codes)
    if parts_by_step:
        given = zip(map(parts_by_step.get, steps), split, strict=True)
        split = Coded.of(tuple(own or usual) for own, usual in given)
    book = Codebook()
    of_splits = book.codes(chain.from_iterable(split.values)).astype(int)
    rows: list[str] = list(book)
    sizes = np.fromiter(map(len, split.values), int)
    starts = np.append(0, np.cumsum(sizes[split.codes]))  # of each step's entries
    step_of = np.repeat(np.arange(len(steps)), sizes[split.codes])
    places = np.arange(len(step_of)) - starts[step_of]
    said = of_splits[(np.cumsum(sizes) - sizes)[split.codes[step_of]] + places]
    sequences = Runs.cut(said, np.diff(starts[np.cumsum([0, *lengths])]).tolist())
    encoder = load_encoder(task.settings.encoder)
    illegible = frozenset(text for text in rows if not encoder.can_read(text))
    corpus = Corpus(memory.embed(rows), sequences, illegible, task.weights(ids))
    return Entries(corpus, steps.take(step_of), places + 1, texts.take(step_of))
