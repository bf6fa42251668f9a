// Places for the cards and routes for the edges.
"use strict";

const OR_GAP = 36;
const ROW_GAP = 25;
const MARGIN = 24;
const SPACE_BESIDE = { box: 9, lane: 5 };

/** Dagre orders each row for few crossings. Its own spacing grows too wide, so `pack` does that. */
function layOut(graph, mostInRow = MOST_IN_ROW) {
  const { boxes, boxOf } = boxesInRows(graph, mostInRow);
  const cards = new Map(graph.events.map((event) => [event.id, cardOf(event)]));
  const plan = new dagre.graphlib.Graph().setGraph({ ranker: "tight-tree" });
  for (const box of boxes) {
    const width = box.events.reduce((sum, { id }) => sum + cards.get(id).width + OR_GAP, -OR_GAP);
    const tallest = Math.max(...box.events.map(({ id }) => cards.get(id).height));
    plan.setNode(box.id, { width, height: 1, tallest, row: box.row, space: SPACE_BESIDE.box, share: box.share });
  }
  const routes = graph.precedes.map((edge) => ({ edge, from: cards.get(edge.source), to: cards.get(edge.target) }));
  addLanes(plan, routes, boxOf, graph.sequences);
  anchor(plan, boxes);
  if (boxes.length) dagre.layout(plan);
  const size = pack(plan);

  for (const box of boxes) {
    const { x, y, width, rowHeight } = plan.node(box.id);
    let left = x - width / 2;
    for (const card of box.events.map(({ id }) => cards.get(id))) {
      Object.assign(card, { x: left + card.width / 2, y, rowHeight, box });
      left += card.width + OR_GAP;
    }
  }
  spreadEnds(routes);
  return { cards, routes, ...size };
}

/** An edge passes rows in a lane. Those that leave one event, or reach one, share theirs. */
function addLanes(plan, routes, boxOf, sequences) {
  const leaving = Map.groupBy(routes, ({ edge }) => edge.source);
  const reaching = Map.groupBy(routes, ({ edge }) => edge.target);
  for (const route of routes) {
    const { source, target, support } = route.edge;
    const [from, to] = [boxOf.get(source), boxOf.get(target)];
    const owner = leaving.get(source).length > reaching.get(target).length ? `from ${source}` : `to ${target}`;
    const stops = [from.id];
    for (let row = from.row + 1; row < to.row; row++) {
      stops.push(`${owner} ${row}`);
      if (!plan.hasNode(stops.at(-1))) plan.setNode(stops.at(-1), { width: 0, height: 1, row, space: SPACE_BESIDE.lane, share: 0 });
    }
    route.passes = stops.slice(1).map((id) => plan.node(id));
    if (from.row < to.row) stops.push(to.id);
    for (let n = 1; n < stops.length; n++) {
      const weight = Math.max(plan.edge(stops[n - 1], stops[n])?.weight ?? 0, 1 + Math.round((8 * support) / sequences));
      plan.setEdge(stops[n - 1], stops[n], { weight });
    }
  }
}

/** Unseen edges join the rows' main boxes and hang each loose box on them, so dagre keeps our rows. */
function anchor(plan, boxes) {
  const main = [];
  for (const box of boxes) if (box.share > (main[box.row]?.share ?? -1)) main[box.row] = box;
  for (const box of boxes) {
    if (box !== main[box.row] && plan.inEdges(box.id).length) continue;
    const [from, to] = box.row ? [main[box.row - 1], box] : [box, main[1]];
    if (to && !plan.hasEdge(from.id, to.id)) plan.setEdge(from.id, to.id, { weight: 1 });
  }
}

/** Everything moves toward its neighbours, and frequent events toward the middle. Rows keep their order. */
function pack(plan) {
  const places = plan.nodes().map((id) => Object.assign(plan.node(id), { ties: [] }));
  for (const edge of plan.edges()) {
    const [upper, lower] = [plan.node(edge.v), plan.node(edge.w)];
    const weight = plan.edge(edge).weight * (upper.width || lower.width ? 1 : 24); // lanes run straight
    upper.ties.push([lower, weight]);
    lower.ties.push([upper, weight]);
  }
  const rows = [...Map.groupBy(places.sort((a, b) => a.row - b.row || a.x - b.x), ({ row }) => row).values()];
  for (const place of places) place.x = 0;
  for (let round = 0; round < 150; round++) rows.forEach(settle);

  const left = places.reduce((least, { x, width }) => Math.min(least, x - width / 2), 0) - MARGIN;
  const right = places.reduce((most, { x, width }) => Math.max(most, x + width / 2), 0) + MARGIN;
  let top = MARGIN;
  for (const row of rows) {
    // The more that edges swerve on their way into a row, the more room they get.
    const swerves = row.flatMap(({ x, row, ties }) => ties.map(([other]) => (other.row < row ? Math.abs(other.x - x) : 0)));
    if (row !== rows[0]) top += ROW_GAP + Math.min(44, swerves.reduce((sum, one) => sum + one, 0) / 50);
    const rowHeight = Math.max(CARD.leastHeight, ...row.map(({ tallest = 0 }) => tallest));
    for (const place of row) Object.assign(place, { y: top + rowHeight / 2, rowHeight });
    top += rowHeight;
  }
  for (const place of places) place.x -= left;
  return { width: right - left, height: top + MARGIN };
}

/** The nearest places to the wanted ones at which nothing overlaps, by pooling adjacent violators. */
function settle(row) {
  const pools = [];
  let used = 0;
  for (const place of row) {
    place.offset = used + place.space + place.width / 2;
    used += place.width + 2 * place.space;
    const weight = place.ties.reduce((sum, [, tie]) => sum + tie, 0.4 + 12 * place.share);
    const pull = place.ties.reduce((sum, [other, tie]) => sum + tie * other.x, 0);
    let pool = { places: [place], weight, pull: pull - weight * place.offset };
    while (pools.length && pools.at(-1).pull / pools.at(-1).weight > pool.pull / pool.weight) {
      const last = pools.pop();
      pool = { places: last.places.concat(pool.places), weight: last.weight + pool.weight, pull: last.pull + pool.pull };
    }
    pools.push(pool);
  }
  for (const pool of pools) for (const place of pool.places) place.x = pool.pull / pool.weight + place.offset;
}

/** Edges leave and reach a card side by side, in the order that keeps them from crossing. */
function spreadEnds(routes) {
  const sides = [
    ["start", (route) => route.from, (route) => route.passes[0] ?? route.to],
    ["end", (route) => route.to, (route) => route.passes.at(-1) ?? route.from],
  ];
  for (const [side, cardAt, heading] of sides) {
    for (const [card, meeting] of Map.groupBy(routes, cardAt)) {
      const headings = [...new Set(meeting.map(heading))].sort((a, b) => a.x - b.x);
      const step = Math.min(18, (card.width - 24) / headings.length);
      for (const route of meeting) {
        route[side] = card.x + step * (headings.indexOf(heading(route)) - (headings.length - 1) / 2);
      }
    }
  }
}
