// The main area: a scenario's graph under its title, or else a page such as the start page.
"use strict";

const MOST_EVENTS_AT_FIRST = 30;

const stage = { graph: null, drawn: null, emphasis: {} };

/** As the slider says, or else so that a large graph opens without its rare events. */
function leastFrequency(graph, view) {
  if (Number(view.min) >= 0) return Math.min(100, Number(view.min)) / 100;
  const isCrowded = graph.events.length > MOST_EVENTS_AT_FIRST;
  return isCrowded && graph.events.some((event) => event.frequency >= RARE) ? RARE : 0;
}

function showGraph(graph, least, emphasis) {
  // What is being looked at stays in sight, however rare.
  const isWanted = (event) => event.frequency >= least || emphasis.marks?.get(event.id) === "chosen";
  const visible = onlyEvents(graph, graph.events.filter(isWanted));
  const hidden = graph.events.length - visible.events.length;
  const totals = `${counted(visible.events.length, "event")} from ${counted(graph.sequences, "sequence")}`;
  showTitle(graph.scenario, [totals, authorship(graph), hidden && `${hidden} hidden`].filter(Boolean).join(", "));
  byId("stage").className = "graph";
  fill(byId("page"), []);
  byId("rarity").value = Math.round(100 * least);
  byId("least").value = percent(least);
  byId("review").href = linkTo({ review: 1 });

  const drawn = JSON.stringify([visible.events, visible.precedes, visible.alternatives, narrowScreen.matches]);
  if (drawn !== stage.drawn) canvas.draw(visible);
  if (graph.scenario !== stage.graph?.scenario) canvas.element.scrollTo(0, 0);
  canvas.emphasise(emphasis);
  Object.assign(stage, { graph, drawn, emphasis });
}

function showPage({ title, subtitle = "", content }) {
  canvas.clear();
  Object.assign(stage, { graph: null, drawn: null, emphasis: {} });
  if (title !== byId("name").textContent) byId("page").scrollTo(0, 0);
  showTitle(title, subtitle);
  byId("stage").className = "page";
  fill(byId("page"), [["div", {}, ...content]]);
  if (byId("side").hidden) byId("page").querySelector("[autofocus]")?.focus();
}

function showTitle(title, subtitle) {
  document.title = `${title} · scriptkb`;
  byId("name").textContent = title;
  byId("totals").textContent = subtitle;
  const steps = trail();
  const wayBack = ([scenario, event], depth) => ["a", { href: linkAlong(steps.slice(0, depth), { scenario, event }) }, scenario];
  fill(byId("trail"), steps.map(wayBack)).hidden = !steps.length;
}
