"""Made-up phrases for the teacher to embed. Their words come from WordNet, and from no corpus."""

import random
import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

# WordNet's lexicographer files for what one handles, meets or does in a day.
_EVERYDAY_NOUNS = {6, 8, 13, 15, 18, 20, 21, 27, 28}
_EVERYDAY_VERBS = {29, 30, 34, 35, 36, 38, 39, 40}
_NOT_PAST = "ing", "s", "en", "wn", "ne"
_PARTS = {"noun": "1", "verb": "2", "adj": "35", "adv": "4"}
_LINKS = "to to to in in on on for for with with from at into of out off up onto over by".split()
_LINKS += ["out of", "back to", "back in", "under", "through", "until", "around", "inside"]
_PARTICLES = "up up out out off on in down back away over around together".split()
_LIGHT_VERBS = "get get take put go make turn pick wait find give be have use let check".split()
_PRONOUNS = "it it them me yourself him her everything one all this that".split()
_SUBJECTS = "i i i i we you he she they it".split()
_OPENERS = "then first next finally now also just carefully don't not make sure".split()
_JOINTS = "and and and or to then , if when until so after before once while that".split()
_HELPERS = "want to|need to|decide to|have to|try to|start to|will|can|should|would".split("|")


class Words:
    """Drawn by weight."""

    def __init__(self, weights: Counter[str]) -> None:
        self.weights = weights
        self._words, self._totals = list(weights), list(accumulate(weights.values()))

    def draw(self, chance: random.Random) -> str:
        return chance.choices(self._words, cum_weights=self._totals)[0]


class Writer:
    def __init__(self, wordnet: Path, vocabulary: list[str]) -> None:
        self._vocabulary = [word for word in vocabulary if word.isascii() and word.isalnum()]
        self._sentences: list[list[str]] = []
        self._topics: list[list[str]] = []
        irregular = map(str.split, _lines(wordnet / "verb.exc"))
        self._past = {verb: form for form, verb, *_ in irregular if not form.endswith(_NOT_PAST)}
        self._words = {part: self._read(wordnet, part) for part in _PARTS}

    def phrases(self, seed: int) -> Iterator[str]:
        chance = random.Random(seed)
        while True:
            kind = chance.random()
            words = self._quotation(chance) if kind < 0.25 else self._step(chance).split()
            if chance.random() < 0.2:
                place = chance.randrange(len(words))
                rare, typo = chance.choice(self._vocabulary), _mistyped(words[place], chance)
                words[place] = chance.choices([rare, typo, str(chance.randrange(400))], [6, 3, 1])[
                    0
                ]
            yield " ".join(words)

    def _read(self, wordnet: Path, part: str) -> Words:
        """Words weigh by how often WordNet saw them. The definitions are kept too."""
        weights, known = Counter[str](), set(self._vocabulary)
        seen = Counter[str]()
        for key, _, times in map(str.split, _lines(wordnet / "cntlist.rev")):
            word, _, sense = key.partition("%")
            seen[word] += int(times) * (sense[0] in _PARTS[part])
        for line in _lines(wordnet / f"data.{part}"):
            fields, gloss = line.split(), line.partition("|")[2].lower()
            is_everyday = int(fields[1]) in _EVERYDAY_NOUNS | _EVERYDAY_VERBS
            words = [word for word in fields[4 : 4 + 2 * int(fields[3], 16) : 2] if word.islower()]
            for word in words:
                plain = re.sub(r"\(.*", "", word).replace("_", " ")
                weight = (1 + seen[word]) ** 0.3 * (1 + 4 * is_everyday)
                weights[plain] += round(weight * (20 if plain in known else 1))
            sentences = [re.sub(r'["()`]', "", text).split() for text in gloss.split(";")]
            self._sentences += [words for words in sentences if words] * (1 + 2 * is_everyday)
            if is_everyday and known.intersection(words):
                self._topics.append([*words, *re.findall(r"[a-z]{3,}", gloss)])
        return Words(weights)

    def _quotation(self, chance: random.Random) -> list[str]:
        words = chance.choice(self._sentences)
        while chance.random() < 0.1:
            words = [*words, chance.choice(_JOINTS), *chance.choice(self._sentences)]
        start = chance.randrange(len(words)) * (chance.random() < 0.5)
        return words[start : start + chance.choice([3, 5, 8, 12, 200])]

    def _step(self, chance: random.Random) -> str:
        """A step or a story's clause. Many of its words share a definition, so that they fit."""
        topic = chance.choice(self._topics)

        def some(share: float, words: list[str]) -> str:
            return chance.choice(words) if chance.random() < share else ""

        def word(part: str) -> str:
            words, related = self._words[part], chance.choice(topic)
            return related if related in words.weights else words.draw(chance)

        def thing() -> str:
            before = word(chance.choice(["adj", "noun"])) if chance.random() < 0.3 else ""
            return some(0.1, _PRONOUNS) or f"{before} {word('noun')}{some(0.15, ['s'])}"

        def clause() -> str:
            verb, subject = some(0.25, _LIGHT_VERBS) or word("verb"), ""
            if chance.random() < 0.2:
                subject = some(0.7, _SUBJECTS) or thing()
                verb = f"{some(0.2, _HELPERS)} {verb}".strip()
            if chance.random() < (0.7 if subject else 0.1):
                verb = self._inflected(verb, chance)
            words = [some(0.06, _OPENERS), subject, verb, some(0.2, _PARTICLES)]
            if chance.random() < 0.7:
                words.append(thing())
            while chance.random() < 0.38:
                words += [chance.choice(_LINKS), thing()]
            if chance.random() < 0.1:
                words += [some(0.4, ["is", "are", "was"]), word(chance.choice(["adj", "adv"]))]
            return " ".join(words)

        step = clause()
        while chance.random() < 0.2:
            step += f" {chance.choice(_JOINTS)} {clause()}"
        return step

    def _inflected(self, verb: str, chance: random.Random) -> str:
        head, space, rest = verb.partition(" ")
        stem = head.removesuffix("e")
        forms = [self._past.get(head, f"{stem}ed"), f"{stem}ing", f"{head}s"]
        return chance.choices(forms, [3, 1, 1])[0] + space + rest


def _mistyped(word: str, chance: random.Random) -> str:
    place = chance.randrange(len(word))
    return word[:place] + chance.choice(["", word[place] * 2, "e", "a"]) + word[place + 1 :] or word


def _lines(path: Path) -> list[str]:
    """Without the licence, whose lines are indented."""
    return [line for line in path.read_text().splitlines() if not line.startswith(" ")]
