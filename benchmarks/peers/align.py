"""LingPy's multiple alignment of a scenario, given the embeddings. Prints the seconds it took."""

import json
import logging
import sys
import time
from pathlib import Path

logging.disable(logging.INFO)

from lingpy.align.multiple import mult_align  # noqa: E402

given = json.loads(Path(sys.argv[1]).read_text())
sequences = [[f"w{row}" for row in sequence] for sequence in given["sequences"]]
scores = {
    (f"w{a}", f"w{b}"): 4 * cosine - 2
    for a, row in enumerate(given["cosines"])
    for b, cosine in enumerate(row)
}
start = time.perf_counter()
mult_align(sequences, scoredict=scores)
print(time.perf_counter() - start)
