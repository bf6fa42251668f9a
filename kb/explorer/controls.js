// The header, the slider and the keys. They change the address, and the view follows.
"use strict";

byId("scenario").addEventListener("change", ({ target }) => go(address({ scenario: target.value || undefined })));
byId("story").addEventListener("click", () => go(linkTo({ story: "" })));
byId("ask").addEventListener("submit", (submitted) => {
  submitted.preventDefault();
  if (narrowScreen.matches) byId("question").blur(); // the keyboard would cover the answer
  go(linkTo({ q: byId("question").value.trim() || undefined }));
});
byId("scenario").addEventListener("focus", refreshScenariosQuietly);
if (!carriedGraph) addEventListener("focus", refreshScenariosQuietly);

byId("rarity").addEventListener("input", ({ target }) => showGraph(stage.graph, target.value / 100, stage.emphasis));
byId("rarity").addEventListener("change", ({ target }) => {
  history.replaceState(null, "", address({ ...currentView(), min: target.value }));
  if (panel.ariaBusy !== "true") drawView({ takesFocus: false });
});

/** Escape leads back to the scenario, from a text box too. */
function leave(target) {
  if (target.matches("input, textarea") && target.type !== "range") canvas.element.focus();
  hideNotice();
  location.hash = linkTo({});
}

addEventListener("keydown", (pressed) => {
  const { key, target } = pressed;
  const isCommand = pressed.ctrlKey || pressed.metaKey;
  if (pressed.isComposing || pressed.altKey) return;
  if (key === "Escape" && picking.picked) picking.cancel();
  else if (key === "Escape" && !target.closest("#page")) leave(target);
  if (target.matches("input:not([type=range], [type=checkbox]), textarea, select")) return;
  const isAtWork = target.closest("#canvas, #panel") && !isCommand && !picking.picked;
  const tool = isAtWork && panel.querySelector(`[aria-keyshortcuts="${CSS.escape(key.toUpperCase())}"]`);
  if (tool) tool.click();
  else if (isCommand && key === "z" && !pressed.shiftKey) undoLast();
  else if (key === "/" && !carriedGraph) byId("question").select();
  else return;
  pressed.preventDefault();
});

narrowScreen.addEventListener("change", () => {
  byId("key").open = !narrowScreen.matches;
  if (stage.graph) drawView({ takesFocus: false });
});
addEventListener("hashchange", showView);
byId("key").open = !narrowScreen.matches;
document.body.classList.toggle("offline", carriedGraph !== null);
showView();
