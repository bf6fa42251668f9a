// The graph as SVG, in nested lists: [tag, attributes, ...children]. A string child is always text.
"use strict";

const RARE = 0.1;

const percent = (share) => `${Math.round(100 * share)}%`;
const tenth = (number) => Math.round(10 * number) / 10;
const sureness = (confidence) => (confidence >= 0.95 ? "sure" : confidence >= 0.88 ? "likely" : "weak");

function authorship({ model_written: share }) {
  return share > 0 && (share === 1 ? "model-written" : `${percent(share)} model-written`);
}

function drawing(graph, layout) {
  const { cards, routes, width, height } = layout;
  const lightFirst = [...routes].sort((a, b) => a.edge.support - b.edge.support);
  return [
    "svg",
    { class: "script", width: tenth(width), height: tenth(height), viewBox: `0 0 ${tenth(width)} ${tenth(height)}` },
    ["g", {}, ...graph.alternatives.map((link) => alternative(cards.get(link.source), cards.get(link.target)))],
    ["g", {}, ...lightFirst.map((route) => arrow(route, graph.sequences))],
    ["g", {}, ...[...cards.values()].map(card)],
  ];
}

/** The drawing with a title and a key, to stand alone. */
function poster(graph) {
  const layout = layOut(graph);
  const [, , ...parts] = drawing(graph, layout);
  const key = "Time runs down. Dashed: optional. %: share of sequences. ↻: repeats. Darker arrow: surer order.";
  const title = graph.scenario + (graph.model_written ? ` (${authorship(graph)})` : "");
  const width = Math.ceil(Math.max(layout.width, 620, 1.6 * textWidth(title) + 2 * MARGIN));
  const height = Math.ceil(layout.height + 64);
  return [
    "svg",
    { xmlns: "http://www.w3.org/2000/svg", class: "script", width, height, viewBox: `0 0 ${width} ${height}` },
    ["title", {}, title],
    ["rect", { class: "paper", width, height }],
    ["text", { class: "heading", x: MARGIN, y: 36 }, title],
    ["text", { class: "key", x: MARGIN, y: 56 }, key],
    ["g", { transform: `translate(${tenth((width - layout.width) / 2)} 64)` }, ...parts],
  ];
}

function card({ event, lines, x, y, width, height }) {
  const { line: spacing, padding } = CARD;
  const kind = !event.is_optional ? "usual" : event.frequency < RARE ? "optional rare" : "optional";
  const firstLine = height / 2 + 4.5 - (spacing * (lines.length - 1)) / 2;
  return [
    "g",
    {
      class: `event ${kind}`,
      "data-event": event.id,
      transform: `translate(${tenth(x - width / 2)} ${tenth(y - height / 2)})`,
    },
    ["title", {}, `${event.label}: in ${percent(event.frequency)} of the sequences${event.is_optional ? ", optional" : ""}`],
    ["rect", { class: "halo", x: -4, y: -4, width: width + 8, height: height + 8, rx: 13 }],
    ...(event.expands_to ? [["rect", { class: "card beneath", x: 4, y: 4, width, height, rx: 9 }]] : []),
    ["rect", { class: "card", width, height, rx: 9 }],
    ...lines.map((line, number) => ["text", { class: "label", x: padding, y: firstLine + spacing * number }, line]),
    ["text", { class: "share", x: width - 9, y: height / 2 + 4 }, percent(event.frequency)],
  ];
}

function arrow({ edge, from, to, passes, start, end }, sequences) {
  const thickness = 1 + 2.4 * Math.min(1, edge.support / sequences);
  const head = 3 + 0.6 * thickness;
  let [x, y] = [start, from.y + from.rowHeight / 2];
  let path = `M${tenth(x)} ${tenth(from.y + from.height / 2)}V${tenth(y)}`;
  const bendTo = (nextX, nextY) => {
    const middle = tenth((y + nextY) / 2);
    path += `C${tenth(x)} ${middle} ${tenth(nextX)} ${middle} ${tenth(nextX)} ${tenth(nextY)}`;
    [x, y] = [nextX, nextY];
  };
  for (const pass of passes) {
    bendTo(pass.x, pass.y - pass.rowHeight / 2 + 6);
    y = pass.y + pass.rowHeight / 2 - 6;
    path += `V${tenth(y)}`;
  }
  bendTo(end, to.y - to.rowHeight / 2 - 7);
  y = to.y - to.height / 2 - 7;
  path += `V${tenth(y)}`;
  const isMinor = Math.min(from.event.frequency, to.event.frequency) < RARE;
  const counts = `${edge.support} for, ${edge.against} against`;
  return [
    "g",
    { class: `edge ${sureness(edge.confidence)}${isMinor ? " minor" : ""}`, "data-source": edge.source, "data-target": edge.target },
    ["title", {}, `${from.event.label} → ${to.event.label}: confidence ${percent(edge.confidence)}, ${counts}`],
    ["path", { class: "reach", d: path }],
    ["path", { class: "line", d: path, "stroke-width": tenth(thickness) }],
    ["path", { class: "head", d: `M${tenth(x - head)} ${tenth(y - 1)}h${tenth(2 * head)}L${tenth(x)} ${tenth(y + 6.5)}z` }],
  ];
}

function alternative(one, other) {
  const [left, right] = one.x <= other.x ? [one, other] : [other, one];
  const [x1, x2] = [left.x + left.width / 2, right.x - right.width / 2].map(tenth);
  const attributes = { class: "alternative", "data-source": one.event.id, "data-target": other.event.id };
  if (left.box === right.box && x2 - x1 > OR_GAP + 1) return ["g", attributes]; // joined through a third
  const [x, y] = [(x1 + x2) / 2, (left.y + right.y) / 2].map(tenth);
  return [
    "g",
    attributes,
    ["title", {}, `${left.event.label} or ${right.event.label}`],
    ["path", { d: `M${x1} ${tenth(left.y)}C${x1 + 18} ${tenth(left.y)} ${x2 - 18} ${tenth(right.y)} ${x2} ${tenth(right.y)}` }],
    ["circle", { cx: x, cy: y, r: 11 }],
    ["text", { x, y: y + 3.5 }, "or"],
  ];
}
