// The side panel for a question and for a story.
"use strict";

const RELATIONS = {
  before: "comes before",
  after: "comes after",
  either: "can go in either order with",
  exclusive: "happens instead of",
  same: "is the same event as",
  unknown: "has no clear order with",
};

/** What the service says to the view's question or story, with the `scenario` it is about. */
async function answerFor({ scenario, q, story, anywhere }) {
  if (carriedGraph || !(q || story)) return null;
  if (!q) {
    const found = anywhere ? (await post("detect", { text: story })).scenario : scenario;
    return found === null ? { scenario } : post("read", { text: story, scenario: found });
  }
  const asked = await post("ask", { question: q, near: scenario });
  if (!asked.op && !q.endsWith("?")) { // a bare phrase looks its event up
    const answer = await post("match", { event: q, scenario });
    if (answer.events.length) return { op: "match", answer, scenario: answer.events[0].scenario };
  }
  return { ...asked, scenario: asked.answer?.scenario };
}

function isUnmatched(answer) {
  return answer?.nearest?.length > 0 || answer?.unmatched?.length > 0;
}

/** Answers share their fields, so one view serves every kind of question. */
function askedDetails(question, { op, answer, reply, sentence, forms }) {
  if (!op) {
    const examples = forms.map((form) => ["li", { class: "witness" }, form]);
    return { content: [heading("Question", question), warning(sentence), section("Try one of these forms", examples, { shown: 20 })] };
  }
  const { match, first, second, given = [], events = [], relation, probability, hidden } = answer;
  const subjects = [match, first, second, ...given.flatMap((step) => step.matches)].filter(Boolean);
  const nearest = [answer, ...given].flatMap((part) => part.nearest ?? []);
  const side = { before: "before", after: "after", next: "after" }[op] ?? "";
  const measure = ["probability", "confidence", "score", "frequency"].find((name) => name in (events[0] ?? {}));
  const pair = first && second && (relation === "after" ? [second, first] : [first, second]);
  const edge = pair && ["before", "after"].includes(relation) ? `${pair[0].id}-${pair[1].id}` : undefined;
  const doubt = (event) => `Not sure that “${plain(event.label)}” is what you meant. ${event.rivals.length ? `It may be: ${event.rivals.join("; ")}` : ""}`;
  const listed = events.map((event) => measured(eventLink(event), event[measure]));
  return {
    edge,
    marks: new Map([...marked(events, side || "chosen"), ...marked(subjects, "chosen")]),
    content: [
      heading("Question", question),
      reply && ["p", { class: "reply" }, plain(reply)],
      isUnmatched(answer) && warning(`That names something that is no event of “${answer.scenario}”.`),
      eventChips("Nearest events", nearest),
      pair && relation && ["p", {}, eventLink(first), ` ${RELATIONS[relation]} `, eventLink(second), "."],
      pair && "against" in answer && figures([percent(probability), `for “${plain(first.label)}” first`], [answer.support, "for"], [answer.against, "against"]),
      edge && ["p", {}, ["a", { href: linkTo({ edge }) }, "See the evidence →"]],
      !(pair && relation) && eventChips("Understood as", subjects),
      ...subjects.filter((event) => event.uncertain).map((event) => warning(doubt(event))),
      section(`${op} · ${measure}`, listed, { shown: 20, kind: side }),
      "events" in answer && !events.length && !isUnmatched(answer) && remark(sentence),
      hidden > 0 && remark(`${counted(hidden, "rare or uncertain event")} left out.`),
    ],
  };
}

function storyDetails(story, reading) {
  const submit = (submitted) => {
    submitted.preventDefault();
    location.hash = linkTo({ story: submitted.target.elements.story.value, anywhere: submitted.submitter.value || undefined });
  };
  const field = { name: "story", rows: story ? 4 : 9, "aria-label": "Story", required: "", placeholder: "Paste a story." };
  const form = [
    "form",
    { submit },
    ["textarea", story ? field : { ...field, autofocus: "" }, story],
    ["button", { class: "primary" }, "Map it here"],
    " ",
    ["button", { value: "1" }, "Find its scenario"],
  ];
  const content = [heading("Story", "What does it tell, and imply?"), form];
  if (!reading) return { content };
  if (!reading.sentences) return { content: [...content, warning("This story is about no known scenario.")] };

  const badges = new Map();
  const sentences = reading.sentences.map(({ text, events, denied }, index) => {
    for (const { id } of events) badges.set(id, [badges.get(id), index + 1].filter(Boolean).join(", "));
    const told = [...events.map(eventLink), ...denied.map((event) => ["span", {}, "not: ", eventLink(event)])];
    return ["li", { class: `sentence ${told.length ? "" : "unmapped"}` }, ["b", {}, `${index + 1}`], ["span", {}, text], told.length > 0 && chips(told)];
  });
  return {
    badges,
    marks: new Map([...marked(reading.implied, "implied"), ...[...badges.keys()].map((id) => [id, "chosen"])]),
    content: [
      ...content,
      !badges.size && warning("No sentence tells an event of this scenario."),
      section("Told", sentences, { shown: 30 }),
      section("Implied, and how likely", reading.implied.map((event) => measured(eventLink(event), event.probability)), { kind: "implied" }),
    ],
  };
}
