// The panel beside the graph, which on a phone lies below it.
"use strict";

const panel = byId("panel");

/** With no content the panel goes. `isBrief` lets it give way to the graph on a phone. */
function showPanel(content, { isBrief = false, takesFocus = true } = {}) {
  const hadFocus = panel.contains(document.activeElement);
  byId("side").hidden = !content;
  fill(panel, content ?? []);
  for (const folded of panel.querySelectorAll("details:has(:checked)")) folded.open = true;
  if (!takesFocus) return;
  setPanelHeight(isBrief ? "low" : "half");
  panel.scrollTo(0, 0);
  if (narrowScreen.matches) panel.querySelector(".outcome")?.scrollIntoView(); // past a form that would fill the panel
  (panel.querySelector("[autofocus]") ?? (hadFocus ? panel : null))?.focus();
}

function setPanelHeight(height) {
  byId("side").className = height;
  byId("handle").ariaExpanded = height === "high";
}

function setBusy(isBusy) {
  document.body.classList.toggle("busy", isBusy);
  panel.ariaBusy = isBusy;
}

byId("handle").addEventListener("click", () => setPanelHeight(byId("side").className === "high" ? "low" : "high"));
