"""Teaching the student to give the teacher's embeddings.

python -m distillation.training WEIGHTS [--seconds N] [--phrases N]
"""

import argparse
import random
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize, pad
from transformers import AutoModel, AutoTokenizer

from distillation.phrases import Writer
from distillation.student import MOST_TOKENS, Student
from kb.arrays import Ints
from kb.english.wording import without_fillers, wording

_WRITERS = 16
_TOKENS_PER_BATCH = 24_576
_LEARNING_RATE = 2.5e-3
_NEIGHBOURS = 8
_START_MARKER = 101


def written(teacher: str, wordnet: Path, count: int, seed: int) -> dict[int, Ints]:
    """Phrases as rows of tokens, by their length."""
    tokenizer = AutoTokenizer.from_pretrained(teacher).backend_tokenizer
    tokenizer.no_padding()
    by_length = defaultdict(list)
    for phrase in islice(Writer(wordnet, sorted(tokenizer.get_vocab())).phrases(seed), count):
        if ids := tokenizer.encode(without_fillers(wording(phrase))).ids[1:-1][:MOST_TOKENS]:
            by_length[len(ids)].append(ids)
    return {length: np.array(rows, np.int32) for length, rows in by_length.items()}


@torch.no_grad()
def taught(teacher: torch.nn.Module, tokens: Tensor) -> Tensor:
    """The whole and the head, as `kb.text.networks` takes them from this model."""
    states = teacher(pad(tokens, (1, 0), value=_START_MARKER)).last_hidden_state.float()
    whole = states.mean(1)
    return normalize(torch.stack([whole, states[:, 1:3].mean(1) - whole / 2], 1), dim=-1).half()


def loss(found: Tensor, wanted: Tensor) -> Tensor:
    """Cosine alone would draw neighbours together, and so move every threshold on cosines."""
    found = normalize(found.float(), dim=-1)
    ours, theirs = (
        views[:1024].transpose(0, 1) @ views.permute(1, 2, 0) for views in (found, wanted)
    )
    near = (ours.detach() + theirs).topk(min(_NEIGHBOURS, len(found))).indices
    distortion = (ours.gather(-1, near).float() - theirs.gather(-1, near)).square().mean()
    return 1 - (found * wanted).sum(-1).mean() + 5 * distortion


def train(words: Tensor, lessons: list[tuple[Tensor, Tensor]], seconds: float) -> Student:
    student = Student().to(words.device)
    matrices = [layer.weight for layer in student.modules() if isinstance(layer, torch.nn.Linear)]
    others = [p for p in student.parameters() if not any(p is matrix for matrix in matrices)]
    optimisers = [
        torch.optim.Muon(matrices, weight_decay=0.02, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, weight_decay=0),
    ]
    shares = [len(tokens) * min(12, tokens.shape[1]) for tokens, _ in lessons]
    start, steps = time.monotonic(), 0
    while (done := (time.monotonic() - start) / seconds) < 1:
        steps += 1
        for tokens, wanted in random.choices(lessons, shares, k=2):
            size = min(len(tokens), _TOKENS_PER_BATCH // tokens.shape[1])
            rows = torch.randint(len(tokens), (size,), device=words.device)
            with torch.autocast("cuda", torch.bfloat16, enabled=words.is_cuda):
                error = loss(student(words[tokens[rows]]), wanted[rows].float())
            torch.autograd.backward(error)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = _LEARNING_RATE * min(steps / 50, 1 - done)
            optimiser.step()
            optimiser.zero_grad()
        if steps % 1000 == 0:
            print(f"step {steps}: loss {error.item():.3f}")
    return student


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the default encoder's network.")
    parser.add_argument("weights", type=Path, help="the file to write")
    parser.add_argument("--teacher", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--wordnet", type=Path, default=Path("/usr/share/wordnet"))
    parser.add_argument("--phrases", type=int, default=14_400_000)
    parser.add_argument("--seconds", type=float, default=420)
    options = parser.parse_args()
    write = partial(written, options.teacher, options.wordnet, options.phrases // _WRITERS)
    with ProcessPoolExecutor() as pool:
        parts = list(pool.map(write, range(_WRITERS)))

    device, kind = ("cuda", torch.half) if torch.cuda.is_available() else ("cpu", torch.float)
    teacher = AutoModel.from_pretrained(
        options.teacher, add_pooling_layer=False, dtype=kind, attn_implementation="eager"
    ).to(device)
    lessons = []
    for length in set[int]().union(*parts):
        rows = np.concatenate([part[length] for part in parts if length in part])
        tokens = torch.tensor(rows, device=device)
        batches = torch.split(tokens, 4 * _TOKENS_PER_BATCH // length)
        lessons.append((tokens, torch.cat([taught(teacher, batch) for batch in batches])))
    words = teacher.get_input_embeddings().weight.detach().float()
    torch.save(train(words, lessons, options.seconds).half().cpu().state_dict(), options.weights)


if __name__ == "__main__":
    main()
