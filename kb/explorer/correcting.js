// The controls that correct a graph. They are there only if the service writes.
"use strict";

const madeHere = []; // the corrections that Ctrl+Z may take back

let draft = {};

/** What is typed and ticked for an event, which outlasts drawing its panel anew. */
function draftFor({ scenario }, event) {
  if (draft.scenario !== scenario || draft.event !== event) draft = { scenario, event, ticked: new Set() };
  return draft;
}

/** Makes a correction. Ids change with it, so the view then follows `step` to its event. */
function correct(kind, given, step) {
  const { scenario } = stage.graph;
  return change("Correcting", async () => {
    const { correction, warnings } = await post(`correct/${kind}`, { scenario, ...given });
    draft = {};
    madeHere.push({ scenario, number: correction.number });
    const holds = ({ steps }) => steps.some((other) => partName(other) === partName(step));
    return {
      outcome: [`Done: ${correction.description}. `, button("Undo", () => undo(scenario, correction.number))],
      notes: warnings,
      next: step && linkTo({ event: (await get("show", { scenario })).events.find(holds)?.id }),
    };
  });
}

function undo(scenario, number) {
  return change("Undoing", async () => {
    const { correction, warnings } = await post("correct/undo", { scenario, number });
    const at = madeHere.findIndex((made) => made.scenario === scenario && made.number === number);
    if (at >= 0) madeHere.splice(at, 1);
    return { outcome: [`Undone: ${correction.description}.`], notes: warnings, next: !currentView().review && linkTo({}) };
  });
}

function undoLast() {
  const last = madeHere.findLast(({ scenario }) => scenario === stage.graph?.scenario);
  if (last) undo(last.scenario, last.number);
}

const partName = ({ id, part }) => (part === 1 ? id : `${id}/${part}`);

/** A button that a letter presses too, while the focus is in the graph or the panel. */
const tool = (name, key, click) => button(name, click, { "aria-keyshortcuts": key, title: `Key: ${key}` });

function eventTools(graph, event) {
  const kept = draftFor(graph, event.id);
  const input = ({ target }) => (kept.label = target.value);
  const name = quoted(event.label);
  const withAnother = (kind, prompt) => () => picking.start(prompt, event.id, (second) => correct(kind, { first: event.id, second }, event.steps[0]));
  const field = build(["input", { name: "label", "aria-label": "New label", value: kept.label ?? plain(event.label), required: true, maxlength: 1000, input }]);
  const naming = build(form(() => correct("relabel", { event: event.id, label: field.value.trim() }, event.steps[0]), field, ["button", { class: "primary" }, "Save"]));
  naming.hidden = kept.label === undefined;
  const relabel = () => {
    naming.hidden = false;
    field.focus();
    field.select();
  };
  return service.writes && [
    "div",
    { class: "tools" },
    actions(
      tool("Relabel", "R", relabel),
      tool("Merge with…", "M", withAnother("merge", `Which event is the same as ${name}?`)),
      tool("Comes before…", "B", withAnother("assert_order", `Which event comes after ${name}?`)),
      tool("Need not come before…", "N", withAnother("forbid_order", `Which event need not come after ${name}?`)),
    ),
    naming,
  ];
}

function orderTools(first, second) {
  const pair = { first: first.id, second: second.id };
  return service.writes && actions(
    tool("Assert this order", "B", () => correct("assert_order", pair, first.steps[0])),
    tool("Forbid this order", "N", () => correct("forbid_order", pair, first.steps[0])),
  );
}

/**
 * Rows for groups of steps in the same words, and the buttons that take the ticked ones elsewhere.
 * `from` is the id of their event, if they have one.
 */
function wordingTools(graph, wordings, from) {
  if (!service.writes) return { names: wordings.map((steps) => ["span", {}, steps[0].text]) };
  const kept = draftFor(graph, from).ticked;
  const boxes = wordings.map(([step]) => {
    const input = ({ target }) => kept[target.checked ? "add" : "delete"](wordingOf(step));
    return build(["input", { type: "checkbox", checked: kept.has(wordingOf(step)), input }]);
  });
  const elsewhere = new Set(graph.events.filter(({ id }) => id !== from).flatMap(({ steps }) => steps.map(wordingOf)));
  // A text stands for every step in those words, so ids are needed where another event has it too.
  const namesOf = (steps) => (elsewhere.has(wordingOf(steps[0])) ? steps.map(partName) : [steps[0].text]);
  const withTicked = (act) => () => {
    const ticked = wordings.filter((_, number) => boxes[number].checked);
    if (ticked.length) return act(ticked.flatMap(namesOf), ticked[0][0]);
    showNotice("failed", "First tick the wordings that don't belong here.");
    return boxes[0].focus();
  };
  const move = (steps, step) => picking.start("Which event do the ticked wordings tell?", from, (to) => correct("move", { steps, to }, step));
  return {
    names: wordings.map((steps, number) => ["label", {}, boxes[number], steps[0].text]),
    buttons: wordings.length > 0 && actions(
      tool("Split off ticked", "S", withTicked((steps, step) => correct("split", { steps }, step))),
      tool("Move ticked to…", "V", withTicked(move)),
    ),
  };
}
