// The drawing on the page: zoom, emphasis, pointer and keyboard.
"use strict";

const canvas = {
  element: byId("canvas"),
  layout: null,
  zoom: 1,
  isZoomed: false, // by the user, whose choice then stands

  draw(graph) {
    const hadFocus = this.element.contains(document.activeElement);
    this.layout = layOut(graph, narrowScreen.matches ? 2 : MOST_IN_ROW);
    const picture = build(drawing(graph, this.layout), SVG);
    picture.setAttribute("role", "group");
    picture.setAttribute("aria-label", "Events in time order. Arrow keys move, Enter opens.");
    picture.querySelectorAll(".event").forEach((card, number) => {
      card.setAttribute("role", "button");
      card.tabIndex = number ? -1 : 0;
    });
    this.element.replaceChildren(picture);
    if (hadFocus) this.element.focus();
    this.isZoomed = false;
    this.fit();
  },

  /** Shows all of it if that leaves the text readable, and else its whole width. */
  fit() {
    const { width, height } = this.fitting();
    this.setZoom(Math.min(1.1, width, height >= 0.74 && !narrowScreen.matches ? height : 1));
  },

  clear() {
    this.layout = null;
    this.element.replaceChildren();
  },

  fitting() {
    const { clientWidth, clientHeight } = this.element;
    return { width: (clientWidth - 2) / this.layout.width, height: (clientHeight - 2) / this.layout.height };
  },

  setZoom(zoom) {
    this.zoom = Math.min(2.5, Math.max(0.02, zoom));
    this.element.firstChild.setAttribute("width", this.layout.width * this.zoom);
    this.element.firstChild.setAttribute("height", this.layout.height * this.zoom);
  },

  cardOf(id) {
    return this.element.querySelector(`[data-event="${CSS.escape(id)}"]`);
  },

  /** `marks` gives events a class, by id. The others fade, and so do edges that leave the marked. */
  emphasise({ marks = new Map(), badges = new Map(), edge } = {}) {
    for (const old of this.element.querySelectorAll(".badge")) old.remove();
    for (const part of this.element.querySelectorAll("[data-event], [data-source]")) {
      const { event, source, target } = part.dataset;
      const isMarked = event ? marks.has(event) : marks.has(source) && marks.has(target);
      part.classList.remove("chosen", "before", "after", "implied", "related");
      part.classList.toggle("faded", marks.size > 0 && !isMarked);
      if (marks.has(event)) part.classList.add(marks.get(event));
      if (edge === `${source}-${target}`) part.classList.add("chosen");
      if (badges.has(event)) part.append(build(badge(badges.get(event)), SVG));
    }
    const chosen = this.element.querySelector(".event.chosen");
    if (document.activeElement === this.element) chosen?.focus({ preventScroll: true });
    if (chosen && !this.isInSight(chosen)) chosen.scrollIntoView({ block: "center", inline: "nearest" });
  },

  isInSight(card) {
    const [inner, outer] = [card.getBoundingClientRect(), this.element.getBoundingClientRect()];
    return inner.top >= outer.top && inner.bottom <= outer.bottom && inner.left >= outer.left && inner.right <= outer.right;
  },

  /** The nearest card in the same row, or in the next one up or down. */
  neighbour(id, key) {
    const from = this.layout.cards.get(id);
    const lies = {
      ArrowLeft: (card) => card.y === from.y && card.x < from.x,
      ArrowRight: (card) => card.y === from.y && card.x > from.x,
      ArrowUp: (card) => card.y < from.y,
      ArrowDown: (card) => card.y > from.y,
    }[key];
    const distance = (card) => 1000 * Math.abs(card.y - from.y) + Math.abs(card.x - from.x);
    return [...this.layout.cards.values()].filter(lies).sort((a, b) => distance(a) - distance(b))[0];
  },
};

function badge(text) {
  const width = Math.max(20, textWidth(text) + 4);
  return [
    "g",
    { class: "badge" },
    ["rect", { x: -10, y: -10, width, height: 20, rx: 10 }],
    ["text", { x: width / 2 - 10, y: 4 }, text],
  ];
}

function chooseEvent(event) {
  if (picking.picked) picking.finish(event);
  else location.hash = linkTo({ event });
}

canvas.element.addEventListener("click", ({ target: clicked }) => {
  const { event, source, target } = clicked.closest("[data-event], [data-source]")?.dataset ?? {};
  if (event) chooseEvent(event);
  else if (source && !picking.picked) location.hash = linkTo({ edge: `${source}-${target}` });
});

canvas.element.addEventListener("keydown", (pressed) => {
  const { event } = pressed.target.dataset;
  if (!event || pressed.altKey || !/^(Arrow|Enter$| $)/.test(pressed.key)) return;
  pressed.preventDefault();
  if (!pressed.key.startsWith("Arrow")) chooseEvent(event);
  else if (canvas.neighbour(event, pressed.key)) canvas.cardOf(canvas.neighbour(event, pressed.key).event.id).focus();
});

// The graph is one stop for Tab: the card that last had the focus.
canvas.element.addEventListener("focusin", ({ target }) => {
  if (!target.dataset.event) return;
  for (const card of canvas.element.querySelectorAll(".event")) card.tabIndex = card === target ? 0 : -1;
});

addEventListener("resize", () => canvas.layout && !canvas.isZoomed && canvas.fit());

const zoomTo = (zoom) => () => {
  canvas.isZoomed = true;
  canvas.setZoom(zoom());
};
byId("smaller").addEventListener("click", zoomTo(() => canvas.zoom / 1.2));
byId("larger").addEventListener("click", zoomTo(() => canvas.zoom * 1.2));
byId("fit").addEventListener("click", zoomTo(() => Math.min(...Object.values(canvas.fitting()))));
