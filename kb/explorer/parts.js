// What the views are made of.
"use strict";

const SURE = 0.8;

const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const plain = (label) => label.trim().replace(/(?<!\.)\.$/, "");
const quoted = (text) => `“${plain(text)}”`;
const warning = (...content) => ["p", { class: "warning" }, ...content];
const remark = (...content) => ["p", { class: "soft" }, ...content];
const chips = (items) => ["div", { class: "chips" }, ...items];
const actions = (...items) => ["div", { class: "actions" }, ...items];
/** A double click counts once: its second half would hit whatever has taken the button's place. */
const button = (name, act, attributes = {}) => ["button", { type: "button", click: (clicked) => clicked.detail < 2 && act(clicked), ...attributes }, name];
const eventLink = (event) => ["a", { href: linkTo({ event: event.id }) }, plain(event.label)];
const scenarioLink = (scenario) => ["a", { href: address({ scenario }) }, scenario];
const questionLink = (q) => ["a", { href: linkTo({ q }) }, q];
const marked = (events, mark) => events.filter(Boolean).map((event) => [event.id, mark]);

function heading(kind, title) {
  const close = ["a", { class: "close", href: linkTo({}), "aria-label": "Close" }, "×"];
  return ["div", {}, ["p", { class: "kind" }, kind, close], ["h2", {}, title]];
}

function figures(...pairs) {
  return ["div", { class: "figures" }, ...pairs.map(([value, name]) => ["div", {}, ["b", {}, `${value}`], name])];
}

/** A name, a bar and a figure. */
function measured(name, share, figure = ["span", {}, percent(share)]) {
  return ["li", { class: "measured" }, name, ["span", { class: "bar", style: `--share: ${percent(share)}` }], figure];
}

/** A numbered text, and the events that it tells. */
function numbered(number, text, told) {
  return ["li", { class: `sentence ${told.length ? "" : "unmapped"}` }, ["b", {}, `${number}`], ["span", {}, text], told.length > 0 && chips(told)];
}

/** For each event's id, the numbers of the lists that hold it. */
function badgesFor(lists) {
  const badges = new Map();
  lists.forEach((events, index) => {
    for (const { id } of events) badges.set(id, [badges.get(id), index + 1].filter(Boolean).join(", "));
  });
  return badges;
}

/** A titled list whose long tail is folded away. Nothing, if it is empty. */
function section(title, items, { shown = 8, kind = "" } = {}) {
  const list = (some) => ["ul", {}, ...some];
  const tail = items.slice(shown);
  return items.length > 0 && [
    "section",
    {},
    ["h3", { class: kind }, title],
    list(items.slice(0, shown)),
    tail.length > 0 && ["details", {}, ["summary", {}, `${tail.length} more`], list(tail)],
  ];
}

function chipSection(title, items) {
  return items.length > 0 && ["section", {}, ["h3", {}, title], chips(items)];
}

const eventChips = (title, events) => chipSection(title, events.map(eventLink));
