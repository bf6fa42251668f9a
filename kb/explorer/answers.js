// The panel for a question.
"use strict";

const MEASURES = { probability: "how likely", confidence: "confidence", frequency: "how many tell it" };
const LISTS = {
  before: "Before it",
  after: "After it",
  between: "Between them",
  next: "Next",
  missing: "Left out",
  typical: "The usual steps",
  match: "Events",
};

/** What the service says, with the `scenario` that answered. It prefers the open one, and with `anyway` keeps to it. */
async function answerTo(question, open, anyway) {
  const asked = await post("ask", { question, [anyway ? "scenario" : "near"]: open });
  if (asked.op) return { ...asked, scenario: asked.arguments.scenario };
  if (asked.forms.length && !question.endsWith("?")) { // a bare phrase may mean an event or a scenario
    const alike = await scenariosLike(question);
    const answer = await post("match", { event: question, scenario: open });
    const [best] = answer.events;
    if (!best) return { ...asked, alike };
    return { op: "match", answer, alike, scenario: best.scenario, sentence: `In ${quoted(best.scenario)}, that is ${quoted(best.label)}.` };
  }
  return asked.forms.length ? asked : { ...asked, untried: !anyway && open, alike: await scenariosLike(question) };
}

/** Answers share their fields, and each part draws those that it knows. The sentence is always there. */
function askedDetails(question, { op, answer, reply, sentence, probability, forms = [], untried, alike = [] }) {
  const isDeclined = reply === "unknown";
  const verdict = answer?.problems ? (answer.problems.length ? counted(answer.problems.length, "problem") : "no problem found") : reply;
  const parts = [eventsPart, pairPart, stepsPart, optionsPart, problemsPart, participantsPart, matchesPart].map((part) => part(answer ?? {}, op) || {});
  const examples = forms.flatMap((line) => line.split(/(?<=\?) /));
  return {
    edge: parts.find((part) => part.edge)?.edge,
    badges: parts.find((part) => part.badges)?.badges,
    marks: new Map(parts.flatMap((part) => part.marks ?? [])),
    content: [
      heading("Question", question),
      verdict && !isDeclined && ["p", { class: "reply" }, plain(verdict)],
      ["p", { class: isDeclined ? "answer warning" : "answer" }, sentence],
      !isDeclined && probability < SURE && warning(`This answer is only ${percent(probability)} sure.`),
      !isDeclined && probability >= SURE && remark(`${percent(probability)} sure.`),
      untried && actions(["a", { class: "button", href: linkTo({ q: question, anyway: 1 }) }, `I mean ${quoted(untried)}`]),
      ...parts.flatMap((part) => part.content ?? []),
      chipSection("It may also be about", (answer?.rival_scenarios ?? []).map(scenarioLink)),
      chipSection("Nearest scenarios", alike.slice(0, 4).map(({ name }) => scenarioLink(name))),
      section("Try one of these forms", examples.map((q) => ["li", { class: "witness" }, questionLink(q)]), { shown: 20 }),
    ],
  };
}

function eventsPart({ events = [], hidden }, op) {
  const side = { before: "before", after: "after", next: "after", missing: "implied" }[op] ?? "";
  const measure = Object.keys(MEASURES).find((name) => name in (events[0] ?? {}));
  return {
    marks: marked(op === "match" ? events.slice(0, 1) : events, side || "chosen"),
    content: [
      section(`${LISTS[op] ?? "Events"} · ${MEASURES[measure]}`, events.map((event) => measured(eventLink(event), event[measure])), { shown: 20, kind: side }),
      hidden > 0 && remark(`${counted(hidden, "rare or uncertain event")} left out.`),
    ],
  };
}

function pairPart(answer) {
  const { first, second, relation, probability, support, against } = answer;
  if (!first || !second) return false;
  const [earlier, later] = relation === "after" ? [second, first] : [first, second];
  const edge = ["before", "after"].includes(relation) && `${earlier.id}-${later.id}`;
  return {
    edge,
    content: [
      "against" in answer && figures([percent(probability), `for ${quoted(first.label)} first`], [support, "for"], [against, "against"]),
      "same" in answer && figures([percent(probability), "that they are one event"]),
      ...(answer.sequences_for ? witnesses(answer) : [edge && ["p", {}, ["a", { href: linkTo({ edge }) }, "See the evidence →"]]]),
    ],
  };
}

/** The user's steps, in the answer's order if it has one. */
function stepsPart({ given = [], steps }) {
  const listed = steps?.map((text) => given.find((step) => step.text === text) ?? { text, matches: [] }) ?? given;
  const rows = listed.map(({ text, matches }, index) => numbered(index + 1, text, matches.map(eventLink)));
  return rows.length > 0 && {
    marks: marked(listed.flatMap((step) => step.matches), "chosen"),
    badges: badgesFor(listed.map((step) => step.matches)),
    content: [section(steps ? "In order" : "Your steps", rows, { shown: 20 })],
  };
}

function optionsPart({ options = [] }) {
  return {
    marks: marked(options.flatMap((option) => option.matches ?? []), "after"),
    content: [section("Options · how likely", options.map(({ text, probability }) => measured(["span", {}, text], probability)), { kind: "after" })],
  };
}

function problemsPart({ problems = [] }) {
  const row = ({ kind, step, event, message, probability }) => measured(["span", {}, ["b", {}, `${quoted(step ?? event.label)} is ${kind}. `], message], probability);
  return {
    marks: marked(problems.filter(({ kind }) => kind === "missing").map(({ event }) => event), "implied"),
    content: [section("Problems · how likely", problems.map(row), { kind: "implied" })],
  };
}

function participantsPart({ participants = [] }) {
  const most = Math.max(1, ...participants.map(({ support }) => support));
  const row = ({ label, kind, support }) => measured(["span", {}, label, kind && ["small", {}, ` ${kind}`]], support / most, ["span", {}, `${support}×`]);
  return { content: [section("People and things · how often named", participants.map(row))] };
}

/** Which events the question's words were taken for, and any doubt about that. */
function matchesPart({ match, first, second, given = [], nearest = [] }) {
  const subjects = [match, first, second].filter(Boolean);
  const doubts = [...subjects, ...given.flatMap((step) => step.matches)].filter((event) => event.uncertain);
  const doubt = ({ label, rivals }) => `Not sure that ${quoted(label)} is what you meant.${rivals.length ? ` It may be ${rivals.map(quoted).join(" or ")}.` : ""}`;
  return {
    marks: marked(subjects, "chosen"),
    content: [
      eventChips("Understood as", subjects),
      ...doubts.map((event) => remark(doubt(event))),
      eventChips("Nearest events to what matched none", [...nearest, ...given.flatMap((step) => step.nearest)]),
    ],
  };
}
