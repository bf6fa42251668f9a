// Asking for a second event, which the user points at in the graph or chooses from a list.
"use strict";

const picking = {
  from: undefined,
  picked: null, // while an event is wanted: the function that takes its id

  /** `from` is the id of the event that the user starts from, if any. */
  start(prompt, from, picked) {
    Object.assign(this, { from, picked });
    const others = stage.graph.events.filter(({ id }) => id !== from);
    const list = ["select", { name: "event", "aria-label": "The other event", required: true }, ["option", { value: "" }, "or from this list"], ...others.map(({ id, label }) => ["option", { value: id }, plain(label)])];
    const choose = form(({ event }) => this.finish(event.value), list, ["button", {}, "Choose"], button("Cancel", () => this.cancel()));
    hideNotice();
    fill(byId("picking"), [["p", {}, ["b", {}, prompt], " Choose it in the graph,"], choose]).hidden = false;
    canvas.element.classList.add("picking");
    setPanelHeight("low");
    (canvas.cardOf(from) ?? canvas.element.querySelector(".event"))?.focus();
  },

  finish(id) {
    const { picked } = this;
    if (id === this.from) return;
    this.cancel();
    picked(id);
  },

  cancel() {
    if (!this.picked) return;
    this.picked = null;
    byId("picking").hidden = true;
    canvas.element.classList.remove("picking");
    setPanelHeight("half");
    canvas.cardOf(this.from)?.focus();
  },
};
