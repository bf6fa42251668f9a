"""A random sample of a store's links from events to scenarios, for someone to judge.

kb ingest --library && kb induce
python -m benchmarks.links [--db STORE] [--count 100] [--seed 0] [--unseen]
"""

import argparse
from random import Random

from kb import KnowledgeBase
from training.fit_links import labelled_pairs

_LINKS = """
    MATCH (s:Scenario)-[:HAS_EVENT]->(e:Event)-[r:EXPANDS_TO]->(t:Scenario)
    RETURN s.name AS scenario, e.label AS label, t.name AS target, r.confidence AS confidence
    ORDER BY scenario, label, target"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--db", help="default: KB_DB, or else scripts.kb")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--unseen", action="store_true", help="without the pairs of the fit")
    given = parser.parse_args()
    with KnowledgeBase(given.db) as kb:
        links = [tuple(row.values()) for row in kb.cypher(_LINKS).rows]
    if given.unseen:
        seen = {(name, label.lower(), target) for name, label, target in labelled_pairs()}
        links = [link for link in links if (link[0], link[1].lower(), link[2]) not in seen]
    sample = Random(given.seed).sample(links, min(given.count, len(links)))
    print(f"{len(sample)} of {len(links):,} links")
    for number, (scenario, label, target, confidence) in enumerate(sample, 1):
        print(f"{number:3}. “{label}” in {scenario} → {target} ({confidence:.2f})")


if __name__ == "__main__":
    main()
