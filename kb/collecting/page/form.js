// The form on which someone writes a scenario's steps. All text enters the page as text.
"use strict";

const byId = (id) => document.getElementById(id);
// Crowd platforms append parameters of their own to a link.
const token = location.hash.match(/^#(\w*)/)?.[1] ?? "";
const shelf = `scriptkb-${token.slice(0, 8)}`;

/** What this browser has done: its draft, the scenarios it is through with, and its codes. */
let mine = { draft: null, done: [], codes: [] };
let assignment;

// A browser may refuse storage. The form then works, but forgets on a reload.
function recall() {
  try { mine = JSON.parse(localStorage.getItem(shelf)) ?? mine; } catch {}
}

function keep() {
  try { localStorage.setItem(shelf, JSON.stringify(mine)); } catch {}
}

async function call(route, body) {
  const unreachable = () => Promise.reject(new Error("The server can't be reached. Please try again."));
  const response = await fetch(`api/${route}`, {
    method: "POST",
    headers: { "Content-Type": "application/json", Authorization: `Bearer ${token}` },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(60_000),
  }).catch(unreachable);
  const result = await response.json().catch(unreachable);
  if (response.ok) return result;
  throw Object.assign(new Error(result.error), { status: response.status });
}

const nextScenario = () => assignment.scenarios.find((name) => !mine.done.includes(name));

/** The key stays with the draft, so sending it again, from any tab, stores nothing more. */
function newDraft(scenario) {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  const key = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  return { key, scenario, steps: Array(assignment.least_steps).fill("") };
}

function showSection(name) {
  for (const id of ["writing", "resting"]) byId(id).hidden = id !== name;
  byId("earned").hidden = !mine.codes.length;
  byId("codes").replaceChildren(...[...mine.codes].reverse().map(({ scenario, code }) => {
    const item = document.createElement("li");
    item.append(scenario, Object.assign(document.createElement("code"), { textContent: code }));
    return item;
  }));
}

/** Shows a message in place of the form, and perhaps a button that starts over. */
function rest(headline, message, onward = "") {
  showSection("resting");
  byId("headline").textContent = headline;
  byId("message").textContent = message;
  Object.assign(byId("onward"), { textContent: onward, hidden: !onward });
  byId("headline").focus();
}

function showSteps(focused) {
  const { steps } = mine.draft;
  byId("steps").replaceChildren(...steps.map(stepRow));
  byId("add").disabled = steps.length >= assignment.most_steps;
  byId("steps").children[focused]?.querySelector("input").focus();
  keep();
}

function stepRow(text, at) {
  const { steps } = mine.draft;
  const row = byId("step").content.cloneNode(true);
  const [input, up, drop] = row.firstElementChild.children;
  Object.assign(input, { value: text, maxLength: assignment.most_characters });
  input.setAttribute("aria-label", `Step ${at + 1}`);
  up.setAttribute("aria-label", `Move step ${at + 1} up`);
  drop.setAttribute("aria-label", `Remove step ${at + 1}`);
  up.disabled = at === 0;
  drop.disabled = steps.length === 1;
  input.oninput = () => { steps[at] = input.value; keep(); };
  input.onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    if (at + 1 < steps.length) showSteps(at + 1);
    else if (input.value.trim()) addStep();
  };
  up.onclick = () => { steps.splice(at - 1, 2, steps[at], steps[at - 1]); showSteps(at - 1); };
  drop.onclick = () => { steps.splice(at, 1); showSteps(); };
  return row;
}

function addStep() {
  const { steps } = mine.draft;
  if (steps.length < assignment.most_steps) showSteps(steps.push("") - 1);
}

async function start() {
  recall();
  try {
    assignment = await call("assignment", {});
  } catch (error) {
    const isFinal = [401, 410].includes(error.status);
    return rest("Nothing to write here", error.message, isFinal ? "" : "Try again");
  }
  const isBegun = mine.draft?.steps.some((step) => step.trim());
  if (!isBegun && !assignment.scenarios.includes(mine.draft?.scenario)) {
    mine.draft = nextScenario() === undefined ? null : newDraft(nextScenario());
  }
  if (!mine.draft) return rest("Thank you", "There is nothing more to describe.");
  showSection("writing");
  byId("scenario").textContent = mine.draft.scenario;
  byId("bounds").textContent = `Give ${assignment.least_steps} to ${assignment.most_steps} steps.`;
  byId("problem").textContent = "";
  byId("skipping").open = false;
  Object.assign(byId("reason"), { value: "", maxLength: assignment.most_characters });
  showSteps();
  byId("scenario").focus();
}

async function send(event, answer) {
  event.preventDefault();
  const { key, scenario } = mine.draft;
  const button = event.target.querySelector("button:not([type])");
  button.disabled = true;
  let receipt = {};
  try {
    receipt = await call("submit", { key, scenario, ...answer });
  } catch (error) {
    byId("problem").textContent = error.message;
    byId("problem").scrollIntoView({ block: "nearest" });
    // Someone who skips loses nothing by going on, where no more reasons are taken.
    if (answer.steps || error.status !== 410) return;
  } finally {
    button.disabled = false;
  }
  recall();  // another tab may have gone on meanwhile
  if (mine.draft?.key === key) mine.draft = null;
  mine.done.push(scenario);
  const { code, is_new: isNew } = receipt;
  if (code && !mine.codes.some((each) => each.code === code)) mine.codes.push({ scenario, code });
  keep();
  if (!code) return start();
  const message = isNew ? "Your steps are saved." : "Your steps had reached us already, and are saved as you first sent them.";
  rest("Thank you", message, nextScenario() === undefined ? "" : "Describe another activity");
}

byId("add").onclick = addStep;
byId("onward").onclick = start;
byId("answer").onsubmit = (event) => send(event, { steps: mine.draft.steps });
byId("skip").onsubmit = (event) => send(event, { reason: byId("reason").value });
addEventListener("hashchange", () => location.reload());
// A tab that fell behind another would overwrite its codes.
addEventListener("storage", (event) => {
  if (event.key !== shelf) return;
  const { key } = mine.draft ?? {};
  recall();
  if (byId("writing").hidden) showSection("resting");
  else if (mine.draft?.key === key) showSteps();
  else rest("Thank you", "You have gone on in another tab.", "Continue here");
});
start();
