// The side panel for a scenario, an event and an edge. Each view gives `content` and what to mark.
"use strict";

const DOWNLOADS = { svg: "SVG", html: "HTML", mermaid: "Mermaid", dot: "DOT", graphml: "GraphML", json: "JSON", csv: "CSV", xes: "XES" };

/** `loss` says what a link asked for in vain. */
function overview(graph, leastFrequency, loss) {
  const main = graph.events.filter((event) => !event.is_optional && event.frequency >= leastFrequency);
  const usual = main.filter((event) => event.frequency >= 0.5);
  const [one, other] = [usual[Math.floor(usual.length / 2)], usual.at(-1)].map((event) => event && plain(event.label).toLowerCase());
  const examples = one && one !== other && !carriedGraph ? [`What happens before I ${one}?`, `Do I ${one} before I ${other}?`] : [];
  const save = (format) => download(graph.scenario, format, leastFrequency).catch((error) => showNotice("failed", error.message));
  const downloads = Object.entries(DOWNLOADS).map(([format, name]) => button(name, () => save(format)));
  return {
    isBrief: !loss && !graph.stale,
    content: [
      loss && warning(`${loss} It may have been induced again or corrected.`),
      ["p", { class: "kind" }, "Scenario"],
      ["h2", {}, graph.scenario],
      figures([graph.sequences, "sequences"], [graph.events.length, "events"], [graph.before.length, "ordered pairs"]),
      remark("Choose an event for its wordings and neighbours, or an arrow for the evidence."),
      chipSection("Try asking", examples.filter((q) => q.length <= byId("question").maxLength).map(questionLink)),
      section("Expected events, and how many tell them", main.map((event) => measured(eventLink(event), event.frequency)), { shown: 14 }),
      ...wordingsSection("Steps in no event", graph, graph.unassigned, undefined),
      !carriedGraph && chipSection("Download", downloads),
    ],
  };
}

async function download(scenario, format, leastFrequency) {
  const response = await call("export", { scenario, format, min_frequency: format === "xes" ? 0 : leastFrequency });
  const href = URL.createObjectURL(await response.blob());
  const suffix = response.headers.get("Content-Disposition").match(/\.\w+/)[0];
  build(["a", { href, download: scenario + suffix }]).click();
  URL.revokeObjectURL(href);
}

const eventIn = (graph, id) => graph.events.find((event) => event.id === id);
const wordingOf = (step) => plain(step.text).toLowerCase();

/** The steps by their words, commonest first. `event` is the id of the one that they tell. */
function wordingsSection(title, graph, steps, event) {
  const wordings = [...Map.groupBy(steps, wordingOf).values()].sort((a, b) => b.length - a.length);
  const { names, buttons } = wordingTools(graph, wordings, event);
  const row = ({ length }, number) => measured(names[number], length / wordings[0].length, ["span", {}, `${length}×`]);
  return [section(title, wordings.map(row), { shown: 5 }), buttons];
}

/** Nothing, if the graph has no such event. */
function eventDetails(graph, id, leastFrequency) {
  const event = eventIn(graph, id);
  if (!event) return null;
  const partners = (links) => links.flatMap((l) => (l.source === id ? [l.target] : l.target === id ? [l.source] : [])).map((other) => eventIn(graph, other));
  const side = (near, far) => {
    const edges = new Map(graph.before.filter((edge) => edge[near] === id).map((edge) => [edge[far], edge]));
    const events = graph.events.filter((other) => edges.has(other.id) && other.frequency >= leastFrequency);
    return events.map((other) => ({ ...other, edge: edges.get(other.id) }));
  };
  const [earlier, later] = [side("target", "source").reverse(), side("source", "target")];
  const row = ({ edge, ...other }) => {
    const evidence = { href: linkTo({ edge: `${edge.source}-${edge.target}` }), "aria-label": `Evidence for ${other.label}` };
    return measured(eventLink(other), edge.confidence, ["a", evidence, percent(edge.confidence)]);
  };
  const stepInto = ({ scenario }) => ["a", { class: "button", href: linkInto(scenario, id) }, `Step into ${quoted(scenario)} →`];
  return {
    marks: new Map([...marked(partners(graph.alternatives), "related"), ...marked(earlier, "before"), ...marked(later, "after"), [id, "chosen"]]),
    content: [
      heading(`${event.is_optional ? "Optional event" : "Event"}${event.repeats ? ", repeats" : ""}`, plain(event.label)),
      figures([percent(event.frequency), "of sequences"], [event.support, `of ${graph.sequences} tell it`], [new Set(event.steps.map(wordingOf)).size, "wordings"]),
      event.condition && remark(`Only ${event.condition}.`),
      !carriedGraph && event.expands_to && actions(stepInto(event.expands_to)),
      eventTools(graph, event),
      ...wordingsSection("Wordings", graph, event.steps, id),
      eventChips("Or instead", partners(graph.alternatives)),
      section("Before it, nearest first · confidence", earlier.map(row), { shown: 5, kind: "before" }),
      section("After it · confidence", later.map(row), { shown: 5, kind: "after" }),
      eventChips("In either order with", partners(graph.either_order)),
    ],
  };
}

function evidenceFor(graph, pair) {
  const [first, second] = pair.split("-");
  return eventIn(graph, first) && eventIn(graph, second) && get("explain", { scenario: graph.scenario, first, second });
}

/** Nothing, if the graph doesn't link these two events. */
function edgeDetails(graph, pair, evidence) {
  const [first, second] = pair.split("-").map((id) => eventIn(graph, id));
  if (!first || !second) return null;
  const joins = (link) => link.source === first.id && link.target === second.id;
  const edge = graph.before.find(joins);
  const marks = new Map(marked([first, second], "chosen"));
  if (graph.alternatives.some(joins)) {
    const shares = [first, second].map((event) => measured(eventLink(event), event.frequency));
    const title = `${plain(first.label)}, or ${plain(second.label)}`;
    return { marks, content: [heading("Alternatives", title), remark("One or the other happens."), section("How many tell each", shares)] };
  }
  if (!edge) return null;
  return {
    marks,
    edge: pair,
    content: [
      heading("Order", ["span", {}, eventLink(first), " → ", eventLink(second)]),
      figures([percent(edge.confidence), "confidence"], [edge.support, "for"], [edge.against, "against"]),
      remark(`The confidence joins these counts with the ranker, which alone says ${percent(edge.ranker_score)}.`),
      !edge.support && warning("No sequence has this order. It follows from the events between the two."),
      orderTools(first, second),
      ...(evidence ? witnesses(evidence) : []),
    ],
  };
}

function witnesses({ sequences_for, sequences_against }) {
  const witness = (told) => {
    const steps = [[told.first_slot, told.first_text], [told.second_slot, told.second_text]].sort((a, b) => a[0] - b[0]);
    const origin = [told.sequence, `steps ${steps[0][0]} and ${steps[1][0]}`, told.source, told.model_written && "model-written"];
    return ["li", { class: "witness" }, `${steps[0][1]} → ${steps[1][1]}`, ["small", {}, origin.filter(Boolean).join(" · ")]];
  };
  return [
    section("Sequences for", sequences_for.map(witness), { shown: 6 }),
    section("Sequences against", sequences_against.map(witness), { shown: 6 }),
  ];
}
