// The side panel for a scenario, an event and an edge. Each view gives `content` and what to mark.
"use strict";

const DOWNLOADS = { svg: "SVG", html: "HTML", mermaid: "Mermaid", dot: "DOT", graphml: "GraphML", json: "JSON", csv: "CSV", xes: "XES" };

function overview(graph, leastFrequency) {
  const main = graph.events.filter((event) => !event.is_optional);
  const [one, other] = [main[Math.floor(main.length / 2)], main.at(-1)].map((event) => event && plain(event.label).toLowerCase());
  const examples = one && one !== other ? [`What happens before I ${one}?`, `Do I ${one} before I ${other}?`] : [];
  const downloads = Object.entries(DOWNLOADS).map(([format, name]) => [
    "button", { type: "button", click: () => download(graph.scenario, format, leastFrequency).catch(showError) }, name,
  ]);
  return {
    content: [
      ["p", { class: "kind" }, "Scenario"],
      ["h2", {}, graph.scenario],
      figures([graph.sequences, "sequences"], [graph.events.length, "events"], [graph.before.length, "ordered pairs"]),
      remark("Choose an event for its wordings and neighbours, or an arrow for the evidence."),
      section("Expected events, and how many tell them", main.map((event) => measured(eventLink(event), event.frequency)), { shown: 14 }),
      examples.length > 0 && ["section", { class: "served" }, ["h3", {}, "Try asking"], chips(examples.map((q) => ["a", { href: linkTo({ q }) }, q]))],
      ["section", { class: "served" }, ["h3", {}, "Download"], chips(downloads)],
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

function eventsOf(graph, ids) {
  const found = ids.map((id) => graph.events.find((event) => event.id === id));
  if (found.includes(undefined)) throw new Error("This graph has no such event. It may have been induced again.");
  return found;
}

function eventDetails(graph, id, leastFrequency) {
  const [event] = eventsOf(graph, [id]);
  const partners = (links) => eventsOf(graph, links.flatMap((l) => (l.source === id ? [l.target] : l.target === id ? [l.source] : [])));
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
  const wordings = [...Map.groupBy(event.steps, (step) => plain(step.text).toLowerCase()).values()].sort((a, b) => b.length - a.length);
  const wording = (steps) => measured(["span", {}, steps[0].text], steps.length / wordings[0].length, ["span", {}, `${steps.length}×`]);
  return {
    marks: new Map([...marked(partners(graph.alternatives), "related"), ...marked(earlier, "before"), ...marked(later, "after"), [id, "chosen"]]),
    content: [
      heading(`${event.is_optional ? "Optional event" : "Event"}${event.repeats ? ", repeats" : ""}`, plain(event.label)),
      figures([percent(event.frequency), "of sequences"], [event.support, `of ${graph.sequences} tell it`], [wordings.length, "wordings"]),
      section("Wordings", wordings.map(wording), { shown: 5 }),
      eventChips("Or instead", partners(graph.alternatives)),
      section("Before it, nearest first · confidence", earlier.map(row), { shown: 5, kind: "before" }),
      section("After it · confidence", later.map(row), { shown: 5, kind: "after" }),
      eventChips("In either order with", partners(graph.either_order)),
    ],
  };
}

async function edgeDetails(graph, pair) {
  const [first, second] = eventsOf(graph, [pair.split("-")[0], pair.split("-")[1]]);
  const joins = (link) => link.source === first.id && link.target === second.id;
  const edge = graph.before.find(joins);
  const marks = new Map(marked([first, second], "chosen"));
  if (graph.alternatives.some(joins)) {
    const shares = [first, second].map((event) => measured(eventLink(event), event.frequency));
    const title = `${plain(first.label)}, or ${plain(second.label)}`;
    return { marks, content: [heading("Alternatives", title), remark("One or the other happens."), section("How many tell each", shares)] };
  }
  if (!edge) throw new Error("This graph doesn't put these events in that order.");
  const evidence = !carriedGraph && (await get("explain", { scenario: graph.scenario, first: first.id, second: second.id }));
  return {
    marks,
    edge: pair,
    content: [
      heading("Order", ["span", {}, eventLink(first), " → ", eventLink(second)]),
      figures([percent(edge.confidence), "confidence"], [edge.support, "for"], [edge.against, "against"]),
      remark(`The confidence joins these counts with the ranker, which alone says ${percent(edge.ranker_score)}.`),
      !edge.support && warning("No sequence has this order. It follows from the events between the two."),
      ...(evidence ? witnesses(evidence) : []),
    ],
  };
}

function witnesses({ sequences_for, sequences_against }) {
  const witness = (told) => {
    const steps = [[told.first_slot, told.first_text], [told.second_slot, told.second_text]].sort((a, b) => a[0] - b[0]);
    const origin = [told.sequence, `steps ${steps[0][0]} and ${steps[1][0]}`, told.source];
    return ["li", { class: "witness" }, `${steps[0][1]} → ${steps[1][1]}`, ["small", {}, origin.filter(Boolean).join(" · ")]];
  };
  return [
    section("Sequences for", sequences_for.map(witness), { shown: 6 }),
    section("Sequences against", sequences_against.map(witness), { shown: 6 }),
  ];
}
