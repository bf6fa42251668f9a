// The panel that reviews a graph: the corrections that it may need, and those that it has.
"use strict";

async function reviewOf(scenario) {
  const [{ suggestions }, { corrections }] = await Promise.all([get("review", { scenario }), get("corrections", { scenario })]);
  return { suggestions, corrections };
}

function reviewDetails(graph, { suggestions, corrections }) {
  const made = ({ number, description, idle }) => [
    "li",
    { class: "witness correction" },
    ["span", {}, description, idle && ["small", {}, "None of its steps is left."]],
    service.writes && button("Undo", () => undo(graph.scenario, number), { "aria-label": `Undo: ${description}` }),
  ];
  return {
    marks: suggestions.length ? suggestionMarks(suggestions[0]) : undefined,
    content: [
      heading("Review", "What may need correcting?"),
      !suggestions.length && remark("There is nothing to suggest."),
      suggestions.length > 0 && !service.writes && remark("To accept or dismiss these here, run kb serve --allow-writes."),
      section("Suggestions, the most useful first", suggestions.map((suggestion) => suggestionRow(graph, suggestion)), { shown: 10 }),
      section("Corrections, the latest first", corrections.toReversed().map(made)),
    ],
  };
}

const suggestionMarks = ({ steps, target }) => new Map([steps, target].filter(Boolean).map(({ event }) => [event, "chosen"]));

function suggestionRow(graph, suggestion) {
  const { id, description, probability, evidence, steps, stay, target } = suggestion;
  const point = () => showGraph(graph, leastFrequency(graph, currentView()), { marks: suggestionMarks(suggestion) });
  const group = (title, some) => some && ["small", {}, ["b", {}, `${title}: `], some.wordings.join("; ")];
  return [
    "li",
    { class: "witness suggestion", mouseenter: point, focusin: point },
    ["p", {}, description, " ", ["span", { class: "chance" }, `${percent(probability)} likely`]],
    group(counted(steps.steps, "step"), steps),
    group("Staying", stay),
    group("Joining", target),
    ["small", {}, evidence.join(" ")],
    service.writes && actions(button("Accept", () => correct("accept", { id })), button("Dismiss", () => correct("dismiss", { id }))),
  ];
}
