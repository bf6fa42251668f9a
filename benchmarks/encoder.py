"""The default encoder beside the full one that it was distilled from.

    python -m benchmarks.encoder

It also writes its table into docs/figures.md.
"""

import time
from dataclasses import replace

from benchmarks.corpora import descript, descript_gold
from benchmarks.figures import markdown_table, write_section
from benchmarks.quality import default_system
from kb.embedding.encoder import load_encoder, plain_encoder
from kb.english.wording import wording
from kb.evaluation.metrics import FIGURES, overall
from kb.settings import ENGLISH_ENCODERS, FULL_ENCODER

_FIGURES = "b_cubed", "precedes_f1", "order_accuracy"


def row(name: str, texts: list[str]) -> list[str]:
    encoder, start = load_encoder(name), time.process_time()
    vectors = encoder.embed(texts).topics
    cost = (time.process_time() - start) / len(texts)
    cosine = (vectors * plain_encoder(FULL_ENCODER).embed(texts).vectors).sum(axis=1).mean()
    cases = [replace(case, encoder=name) for case in descript_gold().values()]
    counts = default_system(cases, ["paraphrase", "precedes", "order"])
    scores = (f"{overall(FIGURES[figure], counts[figure]):.3f}" for figure in _FIGURES)
    return [f"`{name}`", f"{cost * 1e6:,.0f}", f"{cosine:.3f}", *scores]


def main() -> None:
    steps = {s for case in descript().values() for steps in case.sequences.values() for s in steps}
    texts = sorted(set(map(wording, steps)))[::4]
    header = ["Encoder", "Core time for a step, µs", "Topic's cosine to the full one"]
    header += [FIGURES[figure].title for figure in _FIGURES]
    print(table := markdown_table(header, (row(name, texts) for name in ENGLISH_ENCODERS)))
    write_section("encoder", table)


if __name__ == "__main__":
    main()
