// What the side panel's views are made of.
"use strict";

const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const plain = (label) => label.trim().replace(/(?<!\.)\.$/, "");
const warning = (text) => ["p", { class: "warning" }, text];
const remark = (...content) => ["p", { class: "soft" }, ...content];
const chips = (items) => ["div", { class: "chips" }, ...items];
const eventLink = (event) => ["a", { href: linkTo({ event: event.id }) }, plain(event.label)];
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

function eventChips(title, events) {
  return events.length > 0 && ["section", {}, ["h3", {}, title], chips(events.map(eventLink))];
}
