// The store's scenarios: the start page that searches them, and the header's list.
"use strict";

const SCENARIOS_AT_FIRST = 48;
const TYPING_PAUSE = 250; // ms

let knownScenarios = [];

/** Fetches the list anew, so that what another program adds needs no reload. */
async function refreshScenarios() {
  const found = [];
  for (let offset = 0; offset != null; ) {
    const page = await get("scenarios", { offset }).catch(ifMissing({ scenarios: [] }));
    found.push(...page.scenarios);
    offset = page.next_offset;
  }
  const names = (scenarios) => JSON.stringify(scenarios.map(({ name }) => name));
  if (names(found) !== names(knownScenarios)) {
    byId("scenario").replaceChildren(new Option("All scenarios", ""), ...found.map(({ name }) => new Option(name, name)));
    byId("scenario").value = currentView().scenario ?? "";
  }
  return (knownScenarios = found);
}

/** Brings the list and an open start page up to date. That can wait, so a failure is not worth a word. */
async function refreshScenariosQuietly() {
  const earlier = JSON.stringify(knownScenarios);
  await refreshScenarios().catch(() => {});
  if (JSON.stringify(knownScenarios) !== earlier && byId("page").querySelector(".scenarios")) drawView({ takesFocus: false });
}

/** Shows the open scenario in the header's list. */
function offerScenario(name) {
  byId("scenario").value = name;
  if (byId("scenario").selectedIndex < 0 && !carriedGraph) refreshScenariosQuietly();
}

/** The scenarios nearest in meaning, best first. */
async function scenariosLike(query) {
  return (await get("scenarios", { query }).catch(ifMissing({ scenarios: [] }))).scenarios;
}

function startPage(scenarios, { find = "" }) {
  if (!scenarios.length && service.writes) return addingPage("This store is empty");
  if (!scenarios.length) {
    const advice = "Run kb ingest with your files or with --library, then kb induce. To do that here, run kb serve --allow-writes.";
    return { title: "This store is empty", content: [["p", {}, advice]] };
  }
  const results = build(["div", { "aria-live": "polite" }]);
  let waiting;
  const search = (query) => {
    const words = query.toLowerCase().split(/\s+/).filter(Boolean);
    const named = scenarios.filter(({ name }) => words.every((word) => name.toLowerCase().includes(word)));
    if (words.length) named.sort((a, b) => a.name.length - b.name.length);
    else named.sort((a, b) => a.model_written - b.model_written); // the owner's own come first
    fill(results, [scenarioCards(named)]);
    clearTimeout(waiting);
    if (!words.length) return;
    const alike = results.appendChild(build(["section", {}, remark("Searching by meaning…")]));
    waiting = setTimeout(async () => fill(alike, await nearInMeaning(query, named)), TYPING_PAUSE);
  };
  const input = ({ target }) => {
    history.replaceState(null, "", address({ ...currentView(), find: target.value || undefined }));
    search(target.value);
  };
  const field = { type: "search", class: "large", "aria-label": "Find a scenario", placeholder: "Find a scenario, in any words", value: find, maxlength: 200, input };
  const stale = scenarios.filter((scenario) => scenario.stale).map(({ name }) => name);
  search(find);
  return {
    title: "How do things go?",
    subtitle: `${counted(scenarios.length, "scenario")}. Open one, or ask a question above.`,
    content: [
      form(() => results.querySelector("a")?.click(), ["input", { ...field, autofocus: !narrowScreen.matches }]),
      stale.length > 0 && staleWarning(`${counted(stale.length, "scenario")} must be induced to show the latest sequences.`, stale),
      results,
      actions(service.writes && ["a", { class: "button", href: address({ add: 1 }) }, "Add files or the library"], ["a", { class: "button", href: "docs" }, "The API's docs"]),
    ],
  };
}

async function nearInMeaning(query, named) {
  try {
    const others = (await scenariosLike(query)).filter(({ name }) => !named.some((scenario) => scenario.name === name));
    if (others.length) return [["h2", {}, "Nearest in meaning"], scenarioCards(others)];
    return [!named.length && remark("No scenario was found.")];
  } catch (error) {
    return [warning(error.message)];
  }
}

function scenarioCards(scenarios) {
  const card = (scenario) => {
    const size = scenario.events ? counted(scenario.events, "event") : "no graph yet";
    const about = [size, counted(scenario.sequences, "sequence"), authorship(scenario)].filter(Boolean).join(" · ");
    return ["li", {}, ["a", { href: address({ scenario: scenario.name }) }, ["b", {}, scenario.name], ["small", {}, about]]];
  };
  const list = build(["ul", { class: "scenarios" }, ...scenarios.slice(0, SCENARIOS_AT_FIRST).map(card)]);
  const showAll = ({ target }) => {
    fill(list, scenarios.map(card)).children[SCENARIOS_AT_FIRST].firstChild.focus();
    target.remove();
  };
  return ["div", {}, list, scenarios.length > SCENARIOS_AT_FIRST && button(`Show all ${scenarios.length.toLocaleString("en")}`, showAll)];
}
