"""A script's steps and its name, in the grammatical forms that a question may give them."""

import re
from dataclasses import dataclass
from functools import cache
from random import Random
from typing import Self

from lemminflect import getAllLemmas, getInflection

from kb.english.wording import wording
from kb.english.words import NO_VERBS

_TAGS = {"base": "VB", "ing": "VBG", "past": "VBD", "pp": "VBN", "s": "VBZ"}
_PARTICLES = "up|down|off|out|on|in|back|away|over|together|through"
_PREPOSITIONS = (
    f"{_PARTICLES}|to|for|into|onto|with|at|from|by|under|around|along|against|about|as|and|or|so"
)
_OBJECT = re.compile(
    rf"(?P<particle>(?:up|down|off|out|away) )?(?!(?:{_PREPOSITIONS}|that|if|what|how|whether)\b)"
    rf"(?P<object>.+?)(?P<rest> (?:{_PREPOSITIONS})\b.*)?"
)
_DETERMINER = re.compile(r"^(?:the|an?|your|my|our|their|his|her|some|one's) ")
# What may stand between a thing and its participle, for each form that opens with the thing.
PASSIVES = {
    "passive": ["is", "is", "is", "gets", "has been", "'s", "'s been", "is being", "can be"],
    "clause": ["is", "gets", "isn't", "won't be", "hasn't been"],
    "passed": ["was", "was", "had been", "got"],
    "done": [""],
    "been": ["been"],
    "already": ["already been", "already"],
    "be": ["be"],
    "go": ["get", "have to be", "need to be"],
}
_MOVING = {"passive": "s", "passed": "past", "been": "pp", "be": "base", "go": "base"}
_PLURAL = {"is": "are", "gets": "get", "has": "have", "'s": "have", "was": "were"}


@dataclass(frozen=True)
class VerbPhrase:
    verb: str  # in its base form
    rest: str

    @classmethod
    def of(cls, text: str) -> Self | None:
        """Return the verb phrase of a text that opens with one, or with a pronoun and one."""
        words = re.sub(r"^(?:i|we|you|he|she|they) ", "", wording(text))
        first, _, rest = words.partition(" ")
        verb = base_of(first)
        return cls(verb, rest) if verb and verb != "be" else None

    def inflected(self, form: str) -> str:
        """Return "paying the fare" for the form "ing", and so on."""
        words = [self.verb, *self.rest.split()]
        for place, word in enumerate(words):
            if not place or (words[place - 1] == "and" and base_of(word) == word):
                words[place] = _inflection(word, form)
        return " ".join(words)

    def passive(self, form: str, chance: Random) -> str | None:
        """Return "the fare is paid", "the fare was paid" or "the fare paid", given an object."""
        if not (parts := _OBJECT.fullmatch(self.rest)):
            return None
        thing, rest = parts["object"], f"{parts['particle'] or ''}{parts['rest'] or ''}"
        verbs = f"{chance.choice(PASSIVES[form])} {_inflection(self.verb, 'pp')}"
        if rest and form in _MOVING and chance.random() < 0.4:  # "the cake goes in"
            verbs = _inflection(chance.choice(["go", "come"]), _MOVING[form])
        if thing.endswith("s"):
            verbs = " ".join(_PLURAL.get(word, word) for word in verbs.split())
        return " ".join(f"{thing} {verbs} {rest}".split())

    def noun(self, chance: Random) -> str:
        """Return something like "the fare", "the paying of the fare" or "fare paying"."""
        doing = _inflection(self.verb, "ing")
        nouns = [doing, f"the {doing}", f"the {self.verb}", self.inflected("ing")]
        if parts := _OBJECT.fullmatch(self.rest):
            thing, bare = parts["object"], _DETERMINER.sub("", parts["object"])
            nouns += [f"the {bare}", f"the {bare}", bare, f"the {doing} of {thing}"]
            nouns += [f"{bare} {doing}", f"the {bare} {self.verb}"]
        return chance.choice(nouns)

    def setting(self, chance: Random) -> str:
        """Return the place or thing that stands for an activity: "the gym", or "tea making"."""
        things = [thing for thing in re.split(rf"\s*\b(?:{_PREPOSITIONS}) ", self.rest) if thing]
        if not things or chance.random() < 0.3:
            return chance.choice([self.noun(chance), self.inflected("ing")])
        thing = chance.choice([things[-1], *things])
        return chance.choice([thing, thing, _DETERMINER.sub("", thing)])


@cache
def base_of(word: str) -> str | None:
    """Return the base form of a word that may be a verb."""
    forms = () if word in NO_VERBS else getAllLemmas(word, "VERB").get("VERB", ())
    return word if word in forms else next(iter(forms), None)


@cache
def _inflection(verb: str, form: str) -> str:
    return getInflection(verb, _TAGS[form])[0]
