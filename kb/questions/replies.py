"""For each kind of plain question: the question that answers it, and that answer in words."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any

from kb.graph import Event, ScriptGraph
from kb.matching.events import Matcher
from kb.questions.parser import Parse
from kb.questions.roles import YOU
from kb.results.answers import SURE
from kb.store import expansions
from kb.store.store import Store

UNKNOWN, NOTHING_FOLLOWS = "unknown", "nothing follows"

_MOST_LISTED = 8
_MOST_NAMES = 5
_USUAL_FREQUENCY = 0.5
_USUAL_ORDER = 2 / 3  # below this probability, an order that writers put both ways is open
_NO_ORDER = {
    "either": ("either order", "come in either order"),
    "exclusive": ("neither", "are alternatives"),
    "same": ("neither", "are one step"),
}
_LEAST_FILLER = 0.3
_ROLES = {  # the clause for a step, that for a whole scenario, and what the steps may not say
    "who": ("that falls to {}, at the step {}", "the steps are done by {}", "who does {}"),
    "where": ("{1} happens at {0}", "things happen at {}", "where {} happens"),
    "with": ("you use {} for {}", "you use {}", "what to use for {}"),
    "needs": ("you need {} for {}", "you need {}", "what you need for {}"),
}

Words = tuple[str | None, str]  # the short reply, if there is one, and the sentence


@dataclass
class Inquiry:
    """A parsed question and its scenario. It keeps the last question that it put to the store."""

    parse: Parse
    graph: ScriptGraph
    answer_to: Callable[[dict[str, Any]], Any]
    store: Store
    op: str | None = None
    arguments: dict[str, Any] = field(default_factory=dict)
    answer: Any = None
    chance: float = 1  # of the reply, where the answer has a doubt beyond its match
    evidence: float = 1  # what the answer itself gives the reply, which is never surer

    def put(self, op: str, **arguments: Any) -> Any:
        """Return the scenario's answer to a question of `KnowledgeBase`."""
        self.op, self.arguments = op, arguments
        arguments.setdefault("scenario", self.graph.scenario.name)
        self.answer = self.answer_to({"op": op, **self.arguments})
        matches = (getattr(self.answer, name, None) for name in ("match", "first", "second"))
        self.evidence = min((match.probability for match in matches if match), default=1)
        return self.answer

    def put_pair(self, op: str) -> Any:
        """Return the answer to a question about the two events."""
        first, second = map(self.matching, self.parse.events)
        return self.put(op, first=first, second=second)

    def matching(self, phrase: str) -> str:
        """Return the phrase, or its likeliest event's label if alone it would match none.

        The rest of the question has already vouched for the scenario.
        """
        meaning = self.graph.derived(Matcher).read(phrase)
        if meaning.event is not None or not meaning.known:
            return phrase
        return self.graph.events[int(meaning.distribution.argmax())].label

    def outermost(self, side: str) -> str:
        """Return the phrase for the event that lies furthest to one side, of those named."""
        matcher, phrases = self.graph.derived(Matcher), map(self.matching, self.parse.events)
        pick = min if side == "before" else max
        return pick(phrases, key=lambda phrase: matcher.read(phrase).distribution.argmax())

    def says(self, clause: str, reply: str | None = None) -> Words:
        """Return the reply, and a sentence that names the scenario."""
        opening = f"{reply.capitalize()}. " if reply in ("yes", "no") else ""
        return reply, f"{opening}In {quoted(self.graph.scenario.name)}, {clause}."


def reply_to(inquiry: Inquiry) -> Words:
    """Return the short reply and the sentence. The inquiry then holds the answer behind them."""
    return _REPLIES[inquiry.parse.kind](inquiry)


def quoted(named: Event | str) -> str:
    """Return a text, or an event's label, in quotation marks."""
    return f"“{(named if isinstance(named, str) else named.label).rstrip('.')}”"


def _listed(items: Iterable[Event | str], joint: str = "and") -> str:
    given = list(items)
    commonest = sorted(given, key=lambda item: -getattr(item, "frequency", 0))[:_MOST_LISTED]
    names = [quoted(item) for item in given if item in commonest]
    if len(given) > len(names):
        names.append(f"{len(given) - len(names)} more")
    return _joined(names, joint)


def _named(labels: list[str]) -> str:
    return _joined([label if label == YOU else f"the {label}" for label in labels], "and")


def _joined(names: list[str], joint: str) -> str:
    return f" {joint} ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _yes_if(condition: bool) -> str:
    return "yes" if condition else "no"


# Two events


def _order(inquiry: Inquiry) -> Words:
    kind, (first, second) = inquiry.parse.kind, inquiry.parse.events
    # The very words are passed on, since the ranker orders even those that match no event.
    answer = inquiry.put("explain" if kind == "why" else "order", first=first, second=second)
    is_first, lean = answer.probability > 0.5, max(answer.probability, 1 - answer.probability)
    agreeing, others = (answer.support, answer.against)[:: 1 if is_first else -1]
    # Where the matches are doubtful and the words point the other way, the words have the say.
    is_sure = all(match and not match.uncertain for match in (answer.first, answer.second))
    is_borne_out = agreeing > others or answer.relation == ("before" if is_first else "after")
    if (is_sure or is_borne_out) and answer.relation != "same":
        first, second = answer.first.label, answer.second.label
    if is_sure and answer.relation in _NO_ORDER and (lean < _USUAL_ORDER or not agreeing):
        reply, clause = _NO_ORDER[answer.relation]
        return inquiry.says(f"{_listed([first, second])} {clause}", reply)
    inquiry.evidence = lean  # which includes the doubt about the matches
    earlier, later = (first, second) if is_first else (second, first)
    clause = f"{quoted(earlier)} {'probably ' * (lean < SURE)}comes before {quoted(later)}"
    if agreeing > others:
        clause += f", as in {agreeing} of the {agreeing + others} sequences that have both"
    replies = {
        "order": _yes_if(is_first),
        "side": "before" if is_first else "after",
        "earlier": earlier,
        "later": later,
    }
    return inquiry.says(clause, replies.get(kind))


def _adjacent(inquiry: Inquiry) -> Words:
    answer = inquiry.put_pair("between")
    if answer.relation not in ("before", "after"):
        ends = _listed([answer.first, answer.second])
        reply, clause = _NO_ORDER.get(answer.relation, (UNKNOWN, "have no clear order"))
        return inquiry.says(f"{ends} {clause}", reply)
    first, second = quoted(answer.first), quoted(answer.second)
    if answer.relation == "after":
        return inquiry.says(f"{first} comes after {second}", "no")
    if apart := [event for event in answer.events if event.frequency >= _USUAL_FREQUENCY]:
        return inquiry.says(f"{first} and {second} have {_listed(apart)} between them", "no")
    return inquiry.says(f"{first} comes right before {second}", "yes")


def _between(inquiry: Inquiry) -> Words:
    answer = inquiry.put_pair("between")
    ends = _listed([answer.first, answer.second])
    if not answer.events:
        return inquiry.says(f"nothing usually comes between {ends}")
    return inquiry.says(f"what comes between {ends} is {_listed(answer.events)}")


def _same(inquiry: Inquiry) -> Words:
    answer = inquiry.put_pair("same")
    inquiry.evidence = answer.probability if answer.same else 1 - answer.probability
    if answer.same:
        return inquiry.says(f"both are {quoted(answer.first)}", "yes")
    return inquiry.says(f"{_listed([answer.first, answer.second])} are two steps", "no")


# One event


def _side(side: str, inquiry: Inquiry, **direct: bool) -> Words:
    answer = inquiry.put(side, event=inquiry.outermost(side), **direct)
    event = quoted(answer.match)
    if answer.events:
        where = f"right {side}" if direct else side
        return inquiry.says(f"what comes {where} {event} is {_listed(answer.events)}")
    at, events = inquiry.graph.number[answer.match.id], inquiry.graph.events
    beyond = events[at + 1 :] if side == "after" else events[:at]
    if sum(each.frequency >= _USUAL_FREQUENCY for each in beyond) > 1:  # one may be its alternative
        return inquiry.says(f"it is not clear what comes {side} {event}", UNKNOWN)
    if side == "after":
        return inquiry.says(f"nothing follows {event}", NOTHING_FOLLOWS)
    return inquiry.says(f"nothing comes before {event}", "nothing comes before")


def _when(inquiry: Inquiry) -> Words:
    event = inquiry.outermost("before")
    after, before = (inquiry.put(side, event=event, direct=True) for side in ("after", "before"))
    places = [
        f"after {_listed(before.events)}" if before.events else "at the start",
        f"before {_listed(after.events)}" if after.events else "at the end",
    ]
    if not before.events and not after.events:
        places = ["at no fixed point"]
    joint = " and " if before.events and after.events else ", "
    return inquiry.says(f"{quoted(before.match)} comes {joint.join(places)}", places[0])


def _required(inquiry: Inquiry) -> Words:
    graph, event = inquiry.graph, inquiry.put("match", event=inquiry.outermost("before")).events[0]
    inquiry.evidence = event.probability
    instead = [graph.events[b] for a, b in graph.exclusive if a == graph.number[event.id]]
    is_required = not (event.is_optional or instead)
    verdict = "is a usual step" if is_required else "is optional"
    if instead:
        verdict = f"can give way to {_listed(instead, 'or')}"
    told = f"{event.support} of {graph.index.sequences} sequences have it"
    reply = _yes_if(is_required == (inquiry.parse.kind == "required"))
    return inquiry.says(f"{quoted(event)} {verdict}: {told}", reply)


def _involved(inquiry: Inquiry) -> Words:
    event = {"event": inquiry.outermost("before")} if inquiry.parse.events else {}
    answer = inquiry.put("participants", **event)
    subject = quoted(answer.match) if answer.match else "it"
    if not (names := [each.label for each in answer.participants[:_MOST_NAMES]]):
        return inquiry.says(f"the steps don't say what {subject} involves", UNKNOWN)
    return inquiry.says(f"{subject} involves {_named(names)}", ", ".join(names))


def _role(inquiry: Inquiry) -> Words:
    role = inquiry.parse.kind
    event = {"event": inquiry.outermost("before")} if inquiry.parse.events else {}
    answer = inquiry.put("role", role=role, **event)
    step, (of_step, of_all, lacking) = quoted(answer.match) if answer.match else "it", _ROLES[role]
    best = answer.participants[0].probability if answer.participants else 0
    inquiry.chance = min(best / (answer.match.probability if answer.match else 1), 1)
    if inquiry.chance < _LEAST_FILLER:
        return inquiry.says(f"the steps don't say {lacking.format(step)}", UNKNOWN)
    is_one = role != "needs" and answer.match
    names = [each.label for each in answer.participants[: 1 if is_one else _MOST_LISTED]]
    clause = (of_step if answer.match else of_all).format(_named(names), step)
    return inquiry.says(clause, ", ".join(names))


def _if(inquiry: Inquiry) -> Words:
    [situation] = inquiry.parse.events
    if responses := inquiry.put("suppose", situation=situation).events:
        best = responses[0]
        inquiry.chance, step = best.probability, f"{best.condition}, {best.action}"
        return inquiry.says(f"the steps say {quoted(step)}", best.action)
    meaning = inquiry.graph.derived(Matcher).read(situation)
    if not meaning.uncertain:  # "if I have paid" is no mishap
        return _next(inquiry)
    return inquiry.says(f"no step says what to do in case of {quoted(situation)}", UNKNOWN)


# A whole scenario


def _how(inquiry: Inquiry) -> Words:
    if inquiry.parse.events:
        event = inquiry.graph.derived(Matcher).read(inquiry.outermost("before")).event or 0
        step, graph = quoted(inquiry.graph.events[event]), inquiry.graph
        if link := expansions.best(inquiry.store, graph.scenario.id).get(graph.events[event].id):
            inquiry.chance, steps = link.confidence, inquiry.put("typical", scenario=link.scenario)
            told = f"{step} is told by {quoted(link.scenario)}"
            return inquiry.says(f"{told}, whose usual steps are {_listed(steps.events)}")
        asked, name = quoted(inquiry.parse.events[0]), quoted(graph.scenario.name)
        return (
            UNKNOWN,
            f"No scenario tells {asked} in detail. The nearest step is {step} in {name}.",
        )
    return inquiry.says(f"the usual steps are {_listed(inquiry.put('typical').events)}")


def _first(inquiry: Inquiry) -> Words:
    event = (inquiry.put("next", steps=[]).events or inquiry.graph.events)[0]
    inquiry.evidence = getattr(event, "probability", 1)
    return inquiry.says(f"{quoted(event)} comes first", event.label)


def _last(inquiry: Inquiry) -> Words:
    event = inquiry.put("typical").events[-1]
    return inquiry.says(f"{quoted(event)} comes last", event.label)


# Lists of steps


def _next(inquiry: Inquiry) -> Words:
    *earlier, last = inquiry.parse.events
    answer = inquiry.put("next", steps=[*earlier, inquiry.matching(last)])
    if not answer.events and not answer.end_probability:
        return inquiry.says("these are no known steps", UNKNOWN)
    inquiry.evidence = max([answer.end_probability, *(e.probability for e in answer.events)])
    if not answer.events or answer.end_probability > answer.events[0].probability:
        return inquiry.says(f"nothing follows {quoted(last)}", NOTHING_FOLLOWS)
    return inquiry.says(f"{quoted(answer.events[0])} is likeliest to come next")


def _choose(inquiry: Inquiry) -> Words:
    parse = inquiry.parse
    answer = inquiry.put("choose", steps=list(parse.events), options=list(parse.options))
    if not answer.answered:
        return inquiry.says("these are no known steps", UNKNOWN)
    best = answer.options[0]
    inquiry.chance = best.probability
    return inquiry.says(f"{quoted(best.text)} is the likelier next step", best.text)


def _missing(inquiry: Inquiry) -> Words:
    if events := inquiry.put("missing", steps=list(inquiry.parse.events)).events:
        inquiry.evidence = max(event.probability for event in events)
        return inquiry.says(f"these steps leave out {_listed(events)}")
    return inquiry.says("these steps seem to leave nothing out")


def _sort(inquiry: Inquiry) -> Words:
    steps = inquiry.put("sort", steps=list(inquiry.parse.events)).steps
    return inquiry.says(f"the order is {', then '.join(map(quoted, steps))}")


def _check(inquiry: Inquiry) -> Words:
    problems = inquiry.put("check", steps=list(inquiry.parse.events)).problems
    if not problems:
        return inquiry.says("these steps show no problem")
    inquiry.evidence = max(problem.probability for problem in problems)
    faults = (f"{quoted(each.step or each.event)} is {each.kind}" for each in problems)
    return inquiry.says("; ".join(islice(faults, _MOST_LISTED)))


_REPLIES: dict[str, Callable[[Inquiry], Words]] = {
    **dict.fromkeys(["order", "earlier", "later", "side", "why"], _order),
    "adjacent": _adjacent,
    "between": _between,
    "same": _same,
    **dict.fromkeys(["before", "already"], partial(_side, "before")),
    "just-before": partial(_side, "before", direct=True),
    "after": partial(_side, "after"),
    "just-after": partial(_side, "after", direct=True),
    "when": _when,
    **dict.fromkeys(["required", "optional"], _required),
    "involved": _involved,
    **dict.fromkeys(_ROLES, _role),
    "if": _if,
    "how": _how,
    "first": _first,
    "last": _last,
    "next": _next,
    "choose": _choose,
    "missing": _missing,
    "sort": _sort,
    "check": _check,
}
