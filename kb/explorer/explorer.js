// Shows the view that the address names. Every control only changes the address.
"use strict";

const MOST_EVENTS_AT_FIRST = 30;

const shown = { graph: null, drawn: null, turn: 0 };

async function showView() {
  const turn = ++shown.turn;
  try {
    const view = currentView();
    const names = carriedGraph ? [carriedGraph.scenario] : await scenarioNames();
    const answer = await answerFor(view);
    const scenario = answer?.scenario ?? view.scenario ?? names[0];
    if (scenario === undefined) throw new Error("There is no scenario yet. Run kb ingest and kb induce.");
    const graph = carriedGraph ?? (await graphOf(scenario, view));
    if (turn !== shown.turn) return;
    if (graph.scenario !== view.scenario) {
      history.replaceState(null, "", address({ ...view, scenario: graph.scenario, min: view.scenario ? undefined : view.min }));
    }
    const least = leastFrequency(graph, currentView());
    const details = await detailsFor(view, graph, answer, least);
    if (turn !== shown.turn) return;
    showGraph(graph, least, details);
    showPanel([graph.stale && warning("This graph is older than its sequences. Run kb induce."), ...details.content]);
    if (view.q !== undefined) byId("question").value = view.q;
  } catch (error) {
    if (turn !== shown.turn) return;
    if (shown.graph?.scenario !== currentView().scenario) showNoGraph();
    showError(error);
  }
}

async function scenarioNames() {
  const list = byId("scenario");
  if (!list.length) {
    const found = [];
    for (let offset = 0; offset != null; ) {
      const page = await get("scenarios", { offset });
      found.push(...page.scenarios);
      offset = page.next_offset;
    }
    found.sort((a, b) => !a.events - !b.events);
    list.replaceChildren(...found.map(({ name }) => new Option(name, name)));
  }
  return [...list.options].map((option) => option.value);
}

/** Fetched anew for the overview and for answers, so that the page follows a re-induction. */
async function graphOf(scenario, view) {
  const isBrowsing = view.event || view.edge;
  return isBrowsing && shown.graph?.scenario === scenario ? shown.graph : get("graph", { scenario });
}

/** As the slider says, or else so that a large graph opens without its rare events. */
function leastFrequency(graph, view) {
  if (Number(view.min) >= 0) return Math.min(100, Number(view.min)) / 100;
  const isCrowded = graph.events.length > MOST_EVENTS_AT_FIRST;
  return isCrowded && graph.events.some((event) => event.frequency >= RARE) ? RARE : 0;
}

function detailsFor(view, graph, answer, least) {
  if (view.event) return eventDetails(graph, view.event, least);
  if (view.edge) return edgeDetails(graph, view.edge);
  if (answer && view.q) return askedDetails(view.q, answer);
  if (view.story !== undefined) return storyDetails(view.story, answer);
  return overview(graph, least);
}

function showGraph(graph, least, emphasis) {
  // What is being looked at stays in sight, however rare.
  const isWanted = (event) => event.frequency >= least || emphasis.marks?.get(event.id) === "chosen";
  const visible = onlyEvents(graph, graph.events.filter(isWanted));
  const content = JSON.stringify([visible.events, visible.precedes, visible.alternatives]);
  if (content !== shown.drawn) canvas.draw(visible);
  if (graph.scenario !== shown.graph?.scenario) canvas.element.scrollTo(0, 0);
  canvas.emphasise(emphasis);
  Object.assign(shown, { graph, drawn: content });

  const hidden = graph.events.length - visible.events.length;
  const totals = `${counted(visible.events.length, "event")} from ${counted(graph.sequences, "sequence")}`;
  showTitle(graph.scenario, hidden ? `${totals}, ${hidden} rarer hidden` : totals);
  byId("rarity").value = Math.round(100 * least);
  byId("least").value = percent(least);
}

function showNoGraph() {
  canvas.clear();
  Object.assign(shown, { graph: null, drawn: null });
  showTitle(currentView().scenario ?? "", "");
}

function showTitle(scenario, totals) {
  document.title = scenario ? `${scenario} · scriptkb` : "scriptkb";
  byId("name").textContent = byId("scenario").value = scenario;
  byId("totals").textContent = totals;
}

function showPanel(content) {
  const panel = byId("panel");
  const hadFocus = panel.contains(document.activeElement);
  panel.replaceChildren(build(["div", {}, ...content]));
  panel.scrollTo(0, 0);
  (panel.querySelector("[autofocus]") ?? (hadFocus ? panel : null))?.focus();
}

function showError(error) {
  if (error.status !== 401) return showPanel([heading("No answer", "That didn't work"), warning(error.message)]);
  const submit = (submitted) => {
    submitted.preventDefault();
    sessionStorage.setItem("token", submitted.target.elements.token.value.trim());
    showView();
  };
  const field = ["input", { name: "token", type: "password", "aria-label": "Token", pattern: "\\s*[!-~]+\\s*", required: "", autofocus: "" }];
  return showPanel([
    ["h2", {}, "This service needs its token"],
    sessionStorage.getItem("token") && warning("That token was refused."),
    ["form", { submit }, field, ["button", { class: "primary" }, "Continue"]],
    remark("It is kept until this tab closes."),
  ]);
}

byId("scenario").addEventListener("change", ({ target }) => (location.hash = address({ scenario: target.value })));
byId("story").addEventListener("click", () => (location.hash = linkTo({ story: "" })));
byId("ask").addEventListener("submit", (submitted) => {
  submitted.preventDefault();
  location.hash = linkTo({ q: byId("question").value.trim() || undefined });
});
byId("rarity").addEventListener("input", ({ target }) => {
  if (shown.graph) showGraph(shown.graph, target.value / 100, {});
});
byId("rarity").addEventListener("change", ({ target }) => {
  history.replaceState(null, "", address({ ...currentView(), min: target.value }));
  showView();
});
addEventListener("keydown", (pressed) => {
  if (pressed.target.matches("input:not(#rarity), textarea, select")) return;
  if (pressed.key === "Escape") location.hash = linkTo({});
  if (pressed.key === "/" && !carriedGraph) {
    pressed.preventDefault();
    byId("question").select();
  }
});
addEventListener("hashchange", showView);
document.body.classList.toggle("offline", carriedGraph !== null);
showView();
