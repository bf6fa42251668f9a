// Changing the store: one change at a time, with its progress and its outcome in a notice.
"use strict";

const POLLING_PAUSE = 400; // ms
const MOST_NOTES = 5;

let isChanging = false;
const turnedAway = build(["small", { hidden: true }, "Another change was asked for meanwhile. It was not made."]);

function showNotice(kind, ...content) {
  const close = kind !== "working" && button("×", hideNotice, { class: "close", "aria-label": "Dismiss this notice" });
  fill(byId("notice"), [["div", { class: kind }, ["div", {}, ...content], close]]);
}

function hideNotice() {
  if (!isChanging) fill(byId("notice"), []);
}

function showProgress(doing, { done, total } = {}) {
  const count = total > 1 ? ` ${done.toLocaleString("en")} of ${counted(total, "scenario")}` : "";
  showNotice("working", `${doing}…${count}`, ["progress", { "aria-label": doing, ...(count && { value: done, max: total }) }], turnedAway);
}

/** Runs `work`, which gives the `outcome` to tell, any `notes`, and perhaps the view that comes `next`. */
async function change(doing, work) {
  turnedAway.hidden = !isChanging;
  if (isChanging) return;
  isChanging = true;
  const from = location.hash;
  showProgress(doing);
  try {
    const { outcome, notes = [], next } = await work();
    shown.isOutdated = true;
    if (next && from === location.hash) history.pushState(null, "", next);
    await showView();
    const more = notes.length > MOST_NOTES && `And ${notes.length - MOST_NOTES} more.`;
    showNotice("done", ...outcome, ...[...notes.slice(0, MOST_NOTES), more].map((note) => note && ["small", {}, note]), turnedAway);
  } catch (error) {
    shown.isOutdated = true; // a part of the work may be stored
    showNotice("failed", error.message, turnedAway);
  } finally {
    isChanging = false;
  }
}

/** Shows how far the service's induction is, for as long as `goesOn` says. */
async function followInduction(goesOn) {
  for (;;) {
    await new Promise((resume) => setTimeout(resume, POLLING_PAUSE));
    const { inducing } = await get("status");
    if (!goesOn(inducing)) return;
    if (inducing) showProgress("Inducing", inducing);
  }
}

/** Induces these scenarios, and gives the warnings. */
async function induce(scenarios) {
  let isRunning = true;
  showProgress("Inducing");
  followInduction(() => isRunning).catch(() => {}); // the request itself reports a failure
  const induced = await post("induce", { scenarios }).finally(() => (isRunning = false));
  return induced.scenarios.flatMap(({ name, warnings }) => warnings.map((text) => `${name}: ${text}`));
}

/** An induction goes on when its page is reloaded. */
function rejoinInduction() {
  change("Inducing", async () => {
    await followInduction(Boolean);
    return { outcome: ["The induction has ended."] };
  });
}

function staleWarning(text, scenarios) {
  if (!service.writes) return warning(`${text} Run kb induce.`);
  const work = async () => ({ notes: await induce(scenarios), outcome: [`Induced ${counted(scenarios.length, "scenario")}.`] });
  return warning(`${text} `, button("Induce now", () => change("Inducing", work)));
}
