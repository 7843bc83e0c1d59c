// What a chart holds. A layer is { name, kind, time } and, with an entry for each time, one of:
//   value       a line;          low and high   a band;
//   text        marks, which stand at their `value` if they have one, and else on the time axis.
// `kind` is its class in chart.css. A line or a band may be drawn from an `anchor`, { time, value }.
import { position } from "./axes.js";
import { html } from "./dom.js";
import { dataTime } from "./words.js";

const MOST_TEXTS = 4;

export const key = (layer) => html("span", { class: `key ${layer.kind}` });

// Gives each layer `points`, of { at, low, high, text }, and lists the `stops` of the cursor in order.
export function arrange(given) {
  const stops = new Map();
  const layers = given
    .filter((layer) => layer?.time?.length)
    .map((layer) => {
      const [low, high] = [layer.low ?? layer.value, layer.high ?? layer.value];
      const points = layer.time.map((time, i) => {
        const point = {
          at: position(time),
          low: low?.[i] ?? null,
          high: high?.[i] ?? null,
          text: layer.text?.[i],
          layer,
        };
        if (!stops.has(point.at)) stops.set(point.at, { at: point.at, time, points: [] });
        stops.get(point.at).points.push(point);
        return point;
      });
      const { anchor } = layer;
      if (anchor) points.unshift({ at: position(anchor.time), low: anchor.value, high: anchor.value });
      return { ...layer, points };
    });
  return { layers, stops: [...stops.values()].sort((a, b) => a.at - b.at) };
}

// The index of the entry of a sorted list that lies nearest to a position.
export function nearest(sorted, at) {
  let [low, high] = [0, sorted.length - 1];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (sorted[middle].at < at) low = middle;
    else high = middle;
  }
  return at - sorted[low].at <= sorted[high].at - at ? low : high;
}

export function readout(stop, format) {
  const values = stop.points.filter((point) => !point.layer.text).reverse();
  const texts = stop.points.filter((point) => point.layer.text);
  const amount = ({ layer, low, high }) => (layer.low ? `${format(low)} to ${format(high)}` : format(low));
  return [
    html("strong", {}, dataTime(stop.time)),
    values.map((point) => html("div", {}, key(point.layer), `${point.layer.name}: `, html("b", {}, amount(point)))),
    texts.slice(0, MOST_TEXTS).map((point) => html("div", {}, key(point.layer), point.text)),
    texts.length > MOST_TEXTS && html("div", {}, `and ${texts.length - MOST_TEXTS} more`),
  ];
}
