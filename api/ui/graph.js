// WaveForM's graph of which series informs which, drawn on a ring.
import { amended } from "./address.js";
import { html, svg } from "./dom.js";
import { barColumn, card, hint, paragraph, table } from "./widgets.js";
import { count, number, seriesName } from "./words.js";

const [WIDTH, HEIGHT, RADIUS, NODE_RADIUS, HEAD_GAP] = [760, 420, 175, 7, 24];
const [MOST_NODES, MOST_LINKS, LONGEST_LABEL] = [20, 80, 24];

const idOf = ({ item, field }) => JSON.stringify([item, field]);

// Links in order, for as long as the ring has room for their ends.
function fit(chosen, links) {
  const nodes = new Map([[idOf(chosen), { item: chosen.item, field: chosen.field }]]);
  const kept = [];
  for (const link of links) {
    const fresh = [link.from, link.to].filter((end) => !nodes.has(idOf(end)));
    if (kept.length === MOST_LINKS || nodes.size + fresh.length > MOST_NODES) continue;
    for (const end of fresh) nodes.set(idOf(end), { ...end });
    kept.push(link);
  }
  const ring = [...nodes.values()].sort((a, b) => seriesName(a).localeCompare(seriesName(b), "en", { numeric: true }));
  for (const [i, node] of ring.entries()) node.angle = (2 * Math.PI * (i + 0.5)) / ring.length - Math.PI / 2;
  return { nodes, ring, kept };
}

const place = ({ angle }, radius) => [WIDTH / 2 + radius * Math.cos(angle), HEIGHT / 2 + radius * Math.sin(angle)];

// It bends to its own right, so that the two links of a pair lie apart.
function arrow(from, to, strength, isChosen) {
  const [[x1, y1], [x2, y2]] = [from, to].map((node) => place(node, RADIUS));
  const bend = [(x1 + x2 + WIDTH / 2) / 3 - (y2 - y1) / 10, (y1 + y2 + HEIGHT / 2) / 3 + (x2 - x1) / 10];
  // It stops short of its end, where the heads of several would hide each other.
  const short = HEAD_GAP / Math.hypot(bend[0] - x2, bend[1] - y2);
  const end = [x2 + short * (bend[0] - x2), y2 + short * (bend[1] - y2)];
  return svg("path", {
    class: isChosen ? "link informs" : "link",
    d: `M${x1} ${y1}Q${bend.join(" ")} ${end.join(" ")}`,
    "stroke-width": 0.5 + 2 * strength,
    "marker-end": "url(#arrowhead)",
  });
}

// A target's node leads to its own explanation.
function nodeMark(node, isChosen, isTarget) {
  const [[cx, cy], [x, y]] = [place(node, RADIUS), place(node, RADIUS + 16)];
  const name = seriesName(node);
  const label = name.length > LONGEST_LABEL ? `${name.slice(0, LONGEST_LABEL - 1)}…` : name;
  return svg(
    isTarget ? "a" : "g",
    { class: isChosen && "chosen", href: isTarget && amended({ item: node.item, field: node.field }) },
    svg("title", {}, name),
    svg("circle", { cx, cy, r: NODE_RADIUS }),
    svg("text", { x, y: y + 4, "text-anchor": x < WIDTH / 2 ? "end" : "start" }, label),
  );
}

export function graphCard({ graph, links_left_out: leftOut = 0 }, series, targets) {
  const title = "Which series informs which";
  if (!graph.length) return card(title, paragraph("The model found no links between the series."));
  const sources = series.informed_by ?? [];
  const leadsHere = (link) => idOf(link.to) === idOf(series);
  const inward = sources.map(({ item, field, weight }) => ({ from: { item, field }, to: series, weight }));
  const { nodes, ring, kept } = fit(series, [...inward, ...graph.filter((link) => !leadsHere(link))]);
  const strongest = Math.max(...kept.map((link) => link.weight));
  const head = svg(
    "marker",
    {
      id: "arrowhead",
      markerUnits: "userSpaceOnUse",
      markerWidth: 10,
      markerHeight: 10,
      refX: 2,
      refY: 5,
      orient: "auto",
    },
    svg("path", { d: "M0 0L10 5L0 10z" }),
  );
  const picture = svg(
    "svg",
    { class: "graph", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "group", "aria-label": title },
    head,
    kept
      .toReversed()
      .map((link) =>
        arrow(nodes.get(idOf(link.from)), nodes.get(idOf(link.to)), link.weight / strongest, leadsHere(link)),
      ),
    ring.map((node) => nodeMark(node, idOf(node) === idOf(series), targets?.includes(node.field))),
  );
  return card(
    title,
    html("div", { class: "scroll" }, picture),
    hint(
      `${number(kept.length)} of ${count(graph.length + leftOut, "link")}; thicker is stronger. `,
      `${sources.length ? "The coloured ones lead" : "None leads"} to ${seriesName(series)}.`,
    ),
    sources.length > 0 &&
      table(sources, [
        ["Informed by", seriesName],
        ["Weight", (source) => source.weight, "number"],
        barColumn(sources, (source) => source.weight),
      ]),
  );
}
