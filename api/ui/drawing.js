// Draws a stretch of a chart's layers, with axes, as SVG.
import { clockOffset, stepTicks, timeTicks, valueTicks } from "./axes.js";
import { svg } from "./dom.js";
import { nearest } from "./layers.js";

const MARGIN = { top: 8, right: 12, bottom: 26 };
const LETTER_WIDTH = 7.5;

// A line or a band keeps a point beyond each end, so that it runs to the edge.
function visible(layer, [from, to]) {
  const { points } = layer;
  if (layer.text) return points.filter(({ at }) => at >= from && at <= to);
  if (points[0].at > to || points.at(-1).at < from) return [];
  return points.slice(Math.max(0, nearest(points, from) - 1), nearest(points, to) + 2);
}

function valueRange(points) {
  let [low, high] = [Infinity, -Infinity];
  for (const point of points) {
    if (point.low !== null) [low, high] = [Math.min(low, point.low), Math.max(high, point.high)];
  }
  if (low > high) return [0, 1];
  const size = Math.max(-low, high) || 1;
  const room = high - low > 1e-9 * size ? 0.07 * (high - low) : 0.05 * size;
  return [low - room, high + room];
}

// The stretches between missing values.
function runs(points) {
  const all = [[]];
  for (const point of points) {
    if (point.low === null) all.push([]);
    else all.at(-1).push(point);
  }
  return all.filter((run) => run.length);
}

function shapes(layer, points, { x, y, bottom }) {
  const path = (kind, d) => svg("path", { class: `${kind} ${layer.kind}`, d });
  const dot = ({ at, low }, r) => svg("circle", { class: `mark ${layer.kind}`, cx: x(at), cy: y(low), r });
  const trace = (run, side) => run.map((point) => `${x(point.at).toFixed(1)} ${y(point[side]).toFixed(1)}`).join("L");
  if (layer.text)
    return points.map((point) =>
      point.low === null ? path("mark", `M${x(point.at)} ${bottom - 9}l5 9h-10z`) : dot(point, 4.5),
    );
  if (layer.low)
    return runs(points).map((run) => path("band", `M${trace(run, "high")}L${trace(run.toReversed(), "low")}z`));
  return runs(points).map((run) => (run.length > 1 ? path("line", `M${trace(run, "low")}`) : dot(run[0], 3)));
}

function ticksAlong(stops, [from, to], most) {
  if (typeof stops[0].time === "number") return stepTicks(from, to, most);
  // Daily points get no tick at noon.
  const points = nearest(stops, to) - nearest(stops, from) + 1;
  return timeTicks(from, to, Math.min(most, points + 1), (at) => clockOffset(stops[nearest(stops, at)].time));
}

// Returns the elements, and the scales between positions and pixels. Time after `origin` is shaded.
export function draw({ layers, stops, origin, style }, span, width, height) {
  const shown = layers.map((layer) => visible(layer, span));
  const [low, high] = valueRange(shown.flat());
  const levels = valueTicks(low, high, height / 42, style);
  const left = 12 + LETTER_WIDTH * Math.max(2, ...levels.map(({ label }) => label.length));
  const [right, top, bottom] = [width - MARGIN.right, MARGIN.top, height - MARGIN.bottom];
  const perPixel = (span[1] - span[0]) / (right - left);
  const x = (at) => left + (at - span[0]) / perPixel;
  const y = (value) => bottom - ((value - low) / (high - low)) * (bottom - top);
  const frame = { x, y, top, bottom, positionOf: (pixel) => span[0] + (pixel - left) * perPixel };

  const ahead = Math.max(left, x(origin));
  const fits = ({ at, label }) => x(at) + (label.length * LETTER_WIDTH) / 2 <= width;
  const box = { x: left, y: 0, width: right - left, height: bottom };
  const elements = [
    ahead < right && svg("rect", { class: "ahead", x: ahead, y: top, width: right - ahead, height: bottom - top }),
    levels.map(({ at, label }) => [
      svg("path", { class: "grid", d: `M${left} ${y(at)}H${right}` }),
      svg("text", { x: left - 8, y: y(at) + 4, "text-anchor": "end" }, label),
    ]),
    svg("path", { class: "grid", d: `M${left} ${bottom}H${right}` }),
    ticksAlong(stops, span, (right - left) / 75)
      .filter(fits)
      .map(({ at, label }) => [
        svg("path", { class: "grid", d: `M${x(at)} ${bottom}v5` }),
        svg("text", { x: x(at), y: bottom + 19, "text-anchor": "middle" }, label),
      ]),
    // An inner svg clips what it holds.
    svg(
      "svg",
      { ...box, viewBox: Object.values(box).join(" ") },
      layers.map((layer, i) => shapes(layer, shown[i], frame)),
    ),
  ];
  return { ...frame, elements };
}
