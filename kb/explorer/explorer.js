// Shows the view that the address names: first it fetches what that needs, then it draws it.
"use strict";

const shown = { turn: 0, graph: null, found: null, isOutdated: false };

async function showView() {
  const turn = ++shown.turn;
  const view = currentView();
  const loaded = { graph: null, found: null };
  showWaiting(view);
  const failure = await load(view, loaded).catch((error) => error);
  if (turn !== shown.turn) return;
  setBusy(false);
  Object.assign(shown, loaded, { failure, isOutdated: Boolean(failure) });
  const scenario = loaded.graph?.scenario ?? view.scenario;
  if (scenario !== view.scenario) {
    const { q, story } = view;
    const isSwitch = loaded.found?.scenario === scenario;
    history.replaceState(null, "", address(isSwitch ? { scenario, q, story, from: view.scenario } : { ...view, scenario }));
  }
  drawView();
}

/** An old answer must not stand under a new question. */
function showWaiting(view) {
  setBusy(true);
  hideNotice();
  picking.cancel();
  const box = byId("question"); // which may hold the next question already
  if (view.q !== shown.question && (view.q || box.value === shown.question)) box.value = view.q ?? "";
  shown.question = view.q;
  if (!view.q && !view.story) return;
  showPanel([...opening(view), ["p", { class: "waiting" }, view.q ? "Asking…" : "Reading…"]]);
  canvas.emphasise();
}

/** Puts the view's `graph`, and what the service `found`, in `loaded`, as far as it gets. */
async function load(view, loaded) {
  if (carriedGraph) {
    loaded.graph = carriedGraph;
    return;
  }
  // Clicking through a graph needs no new copy. Other views follow a re-induction.
  const isBrowsing = !shown.isOutdated && (view.edge || shown.graph?.events.some(({ id }) => id === view.event));
  if (shown.graph?.scenario === view.scenario) loaded.graph = shown.graph;
  await connect();
  let fetched;
  if (view.scenario && !(loaded.graph && isBrowsing)) {
    fetched = get("graph", { scenario: view.scenario });
    loaded.graph = await fetched.catch(ifMissing(null));
  }
  const open = loaded.graph?.scenario;
  if (!open) await refreshScenarios();
  if (!view.q && view.story === undefined) await fetched; // only those two can do without the graph
  loaded.found = await findings(view, loaded.graph);
  const { scenario = open } = loaded.found ?? {};
  if (scenario !== open) loaded.graph = await get("graph", { scenario });
}

async function connect() {
  if (service.writes !== undefined) return;
  Object.assign(service, await get("status"));
  document.body.classList.toggle("writing", service.writes);
  if (service.inducing) rejoinInduction();
}

function findings(view, graph) {
  if (view.q) return answerTo(view.q, graph?.scenario, view.anyway);
  if (view.story) return readingOf(view.story, graph?.scenario, view.anyway);
  if (graph && view.edge) return evidenceFor(graph, view.edge);
  return graph && view.review ? reviewOf(graph.scenario) : null;
}

/** Draws what was last fetched. The slider calls this too, and then keeps the focus. */
function drawView({ takesFocus = true } = {}) {
  const { graph, found, failure } = shown;
  const view = currentView();
  if (failure?.status === 401) {
    showPanel(null);
    return showPage(tokenPage());
  }
  const least = graph && leastFrequency(graph, view);
  const details = failure ? { content: failureContent(view, failure, graph) } : detailsFor(view, graph, found, least);
  const notes = [
    view.from && graph && ["p", { class: "switched" }, `Switched to ${quoted(graph.scenario)}. Back to `, scenarioLink(view.from), "."],
    graph?.stale && staleWarning("This graph is older than its sequences.", [graph.scenario]),
  ];
  const isPanelWanted = details && (graph || opening(view).length);
  showPanel(isPanelWanted ? [...notes, ...details.content] : null, { isBrief: details?.isBrief, takesFocus });
  offerScenario(graph?.scenario ?? view.scenario ?? "");
  if (graph) return showGraph(graph, least, details);
  if (failure) return showPage({ title: view.scenario ?? "No answer", content: isPanelWanted ? [] : details.content });
  return showPage(view.add && service.writes ? addingPage() : startPage(knownScenarios, view));
}

function detailsFor(view, graph, found, least) {
  if (view.q && found) return askedDetails(view.q, found);
  if (view.story !== undefined && !carriedGraph) return storyDetails(view.story, found);
  if (!graph) return null;
  if (view.edge) return edgeDetails(graph, view.edge, found) ?? overview(graph, least, "This graph no longer has that order.");
  if (view.event) return eventDetails(graph, view.event, least) ?? overview(graph, least, "This graph no longer has that event.");
  return view.review && found ? reviewDetails(graph, found) : overview(graph, least);
}

/** What the user typed, which stays through waiting and failing. */
function opening({ q, story }) {
  if (q) return [heading("Question", q)];
  return story === undefined ? [] : storyForm(story);
}

function failureContent(view, { message, status, nearest = [] }, graph) {
  const lacksGraph = status === 404 && !graph && knownScenarios.some(({ name, stale }) => stale && name === view.scenario);
  return [
    ...opening(view),
    lacksGraph ? staleWarning("This scenario has no graph yet.", [view.scenario]) : warning(message),
    chipSection("Did you mean", nearest.map(scenarioLink)),
    actions(!lacksGraph && button("Try again", showView), !graph && ["a", { class: "button", href: "#" }, "All scenarios"]),
  ];
}

function tokenPage() {
  const keep = ({ token }) => {
    sessionStorage.setItem("token", token.value.trim());
    service.writes = undefined; // another token may mean another service
    showView();
  };
  const field = { name: "token", type: "password", "aria-label": "Token", pattern: "\\s*[!-~]+\\s*", required: true, autofocus: true };
  return {
    title: "This service needs its token",
    subtitle: "It is kept until this tab closes.",
    content: [sessionStorage.getItem("token") && warning("That token was refused."), form(keep, ["input", field], ["button", { class: "primary" }, "Continue"])],
  };
}
