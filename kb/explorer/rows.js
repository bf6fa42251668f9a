// Which events and edges are drawn, and in which row. Rows follow the timeline.
"use strict";

const MOST_IN_ROW = 4;
const MOST_ALTERNATIVES_IN_BOX = 3;

/** The graph with only these events. Order that ran through the others becomes an edge. */
function onlyEvents(graph, events) {
  const later = new Map(events.map((event) => [event.id, new Set()]));
  const isKept = (link) => later.has(link.source) && later.has(link.target);
  const before = graph.before.filter(isKept);
  for (const edge of before) later.get(edge.source).add(edge.target);
  const isDirect = ({ source, target }) => {
    for (const between of later.get(source)) if (later.get(between).has(target)) return false;
    return true;
  };
  const alternatives = graph.alternatives.filter(isKept);
  return { ...graph, events, before, alternatives, precedes: before.filter(isDirect) };
}

/** Boxes of one event, or of alternatives side by side, each with its `row`. */
function boxesInRows(graph, mostInRow) {
  const waiting = boxesOf(graph);
  const boxOf = new Map(waiting.flatMap((box) => box.events.map((event) => [event.id, box])));
  for (const edge of graph.precedes) boxOf.get(edge.target).earlier.push(boxOf.get(edge.source));

  const placed = [];
  let row = 0;
  let inRow = 0;
  while (waiting.length) {
    const isReady = (box) => box.earlier.every((other) => other.row !== undefined);
    const [box] = waiting.splice(Math.max(0, waiting.findIndex(isReady)), 1);
    if (box.earlier.some((other) => other.row === row) || (inRow && inRow + box.events.length > mostInRow)) {
      row += 1;
      inRow = 0;
    }
    box.row = row;
    inRow += box.events.length;
    placed.push(box);
  }
  return { boxes: placed, boxOf };
}

function boxesOf(graph) {
  const pairs = new Set(graph.alternatives.flatMap((l) => [l.source + l.target, l.target + l.source]));
  const boxes = [];
  for (const event of graph.events) {
    const fits = ({ events }) =>
      events.length < MOST_ALTERNATIVES_IN_BOX && events.every(({ id }) => pairs.has(id + event.id));
    const box = boxes.find(fits);
    if (box) Object.assign(box, { events: [...box.events, event], share: box.share + event.frequency });
    else boxes.push({ id: event.id, events: [event], share: event.frequency, earlier: [] });
  }
  return boxes;
}
