"""The default against both papers' systems and their baselines.

    python -m benchmarks.systems [scenario ...] [--dev]

A whole run also writes its tables into docs/figures.md.
"""

import argparse
from collections.abc import Iterator

from benchmarks import corpora
from benchmarks.figures import markdown_table, write_section
from kb import KnowledgeBase
from kb.evaluation.cases import Case
from kb.evaluation.comparison import run
from kb.evaluation.metrics import FIGURES, Counts, overall, scores
from kb.results.reports import SystemScore
from kb.settings import Settings

# Regneri et al. have no ranker. Theirs get verb counts, which add least to what the graph knows.
_METHODS = [
    Settings(),
    Settings("regneri", "verb-frequency"),
    Settings("levenshtein", "verb-frequency"),
    Settings("clustering", "verb-frequency"),
    Settings("intervals", "modi-titov"),
]
_ALL = [*_METHODS, Settings("intervals", "verb-embedding")]


def cell(score: SystemScore) -> str:
    mean, difference = score.overall, score.difference
    tested = "" if difference is None else f", p {difference.p_text}"
    return f"{mean.value:.3f} [{mean.low:.3f}, {mean.high:.3f}]{tested}"


def systems_table(caption: str, systems: list[Settings], columns: dict[str, list[str]]) -> str:
    names = [f"`{system.method}`, `{system.ranker}`" for system in systems]
    rows = zip(names, *columns.values(), strict=True)
    return f"{caption}\n\n{markdown_table(['Method, ranker', *columns], rows)}"


def tested(figure: str, counts: list[Counts], systems: list[Settings]) -> list[str]:
    return list(map(cell, scores(figure, counts, systems).systems))


def paraphrase_tables(cases: list[Case]) -> Iterator[str]:
    labelled = run(
        KnowledgeBase, [case.only(case.labels) for case in cases], _METHODS, ["paraphrase"]
    )
    whole = run(KnowledgeBase, cases, _METHODS, ["paraphrase"])
    yield systems_table(
        f"B-cubed F1 on {len(cases)} gold scenarios of DeScript:",
        _METHODS,
        {
            "From the 50 labelled sequences": tested("b_cubed", labelled["b_cubed"], _METHODS),
            "From all sequences": tested("b_cubed", whole["b_cubed"], _METHODS),
        },
    )
    for relation in "paraphrase", "happens_before":
        columns = {}
        for part in "precision", "recall":
            figure = f"{relation}_{part}"
            columns[part.title()] = [f"{overall(FIGURES[figure], c):.3f}" for c in whole[figure]]
        columns["F"] = tested(f"{relation}_f", whole[f"{relation}_f"], _METHODS)
        caption = f"Sampled {relation.replace('_', '-')} pairs, induced from all sequences:"
        yield systems_table(caption, _METHODS, columns)


def order_table(corpus: str, cases: list[Case]) -> str:
    tallies = run(KnowledgeBase, cases, _ALL, ["order"])
    return systems_table(
        f"Order accuracy on held-out sequences of {len(cases)} scenarios of {corpus}:",
        _ALL,
        {
            "By `probability`": tested("order_accuracy", tallies["order_accuracy"], _ALL),
            "By `ranker_score` alone": tested("ranker_accuracy", tallies["ranker_accuracy"], _ALL),
        },
    )


def tables(names: list[str]) -> Iterator[str]:
    """With names, only those scenarios of DeScript."""
    yield (
        "Means over scenarios, with 95% intervals and the paired test against the first row. "
        "`probability` adds the counts of a method's events to the ranker's score, and finds a "
        "phrase's event with the default encoder in every row."
    )
    if gold := [
        case for name, case in corpora.descript_gold().items() if name in (names or [name])
    ]:
        yield from paraphrase_tables(gold)
    yield order_table(
        "DeScript", [corpora.descript()[name] for name in names or corpora.descript()]
    )
    if not names:
        yield order_table("SMILE", corpora.scenario_files("smile", corpora.SMILE_TESTS))
        yield order_table("OMICS", corpora.scenario_files("omics", corpora.OMICS_TESTS))


def main() -> None:
    parser = argparse.ArgumentParser(description="Compare every system with the default.")
    parser.add_argument("scenario", nargs="*", help="of DeScript; default: all, SMILE and OMICS")
    parser.add_argument("--dev", action="store_true", help="the development scenarios")
    options = parser.parse_args()
    names = sorted({*options.scenario, *(corpora.DEVELOPMENT if options.dev else ())})
    if unknown := set(names) - corpora.descript().keys():
        parser.error(f"DeScript has no scenario {min(unknown)!r}")
    parts = []
    for part in tables(names):
        print(part, end="\n\n", flush=True)
        parts.append(part)
    if not names:
        write_section("systems", "\n\n".join(parts))


if __name__ == "__main__":
    main()
