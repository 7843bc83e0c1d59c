// A chart over time that zooms, and reads out its values to the pointer and the keyboard.
import { position } from "./axes.js";
import { fill, html, svg } from "./dom.js";
import { draw } from "./drawing.js";
import { arrange, key, nearest, readout } from "./layers.js";
import { hint } from "./widgets.js";
import { dataSpan, percent, reading } from "./words.js";

const HELP = "Drag to zoom. Keys: ← → read values, Page Up and Page Down go to marks, + − zoom, 0 shows all.";
const LEAST_DRAG = 8;

class Chart {
  picture = svg("svg", { "aria-hidden": "true" });
  overlay = svg("svg", { "aria-hidden": "true" });
  readout = html("div", { class: "readout", "aria-live": "polite" });
  dates = html("span", { class: "dates" }); // the ticks may name no year, day or zone
  cursor = null; // an index into the stops
  dragStart = null;

  constructor(content, label, from) {
    this.content = content;
    const [first, last] = [content.stops[0].at, content.stops.at(-1).at];
    const room = 0.01 * (last - first) || 1;
    this.whole = [first - room, last + room];
    this.narrowest = Math.max(2, (2 * (last - first)) / content.stops.length);
    this.span = from > first ? [from, last + 0.01 * (last - from)] : this.whole;
    this.plot = html(
      "div",
      {
        class: "plot",
        tabindex: 0,
        role: "application",
        "aria-label": `${label}. ${HELP}`,
        onkeydown: (event) => this.press(event),
        onpointerdown: (event) => this.grab(event),
        onpointermove: (event) => this.hover(event),
        onpointerup: (event) => this.release(event),
        onpointercancel: () => (this.dragStart = null),
        onpointerleave: (event) => event.pointerType === "mouse" && this.point(null),
        onblur: () => this.point(null),
        ondblclick: () => this.show(...this.whole),
      },
      this.picture,
      this.overlay,
      this.readout,
    );
    new ResizeObserver(() => this.redraw()).observe(this.plot);
  }

  redraw() {
    if (!this.plot.clientWidth) return;
    this.frame = draw(this.content, this.span, this.plot.clientWidth, this.plot.clientHeight);
    fill(this.picture, this.frame.elements);
    const inView = this.content.stops.filter(({ at }) => at >= this.span[0] && at <= this.span[1]);
    fill(this.dates, inView.length > 0 && dataSpan(inView[0].time, inView.at(-1).time));
    this.point(this.cursor);
  }

  show(from, to) {
    const [first, last] = this.whole;
    const length = Math.min(Math.max(to - from, this.narrowest), last - first);
    const start = Math.min(Math.max((from + to - length) / 2, first), last - length);
    this.span = [start, start + length];
    this.redraw();
  }

  // About the cursor; without one, about the newest times if they are in view.
  zoom(factor) {
    const [from, to] = this.span;
    const { stops } = this.content;
    const centre = stops[this.cursor]?.at ?? (to >= stops.at(-1).at ? to : (from + to) / 2);
    this.show(centre - (centre - from) * factor, centre + (to - centre) * factor);
  }

  pan(share) {
    const [from, to] = this.span;
    this.show(from + share * (to - from), to + share * (to - from));
  }

  point(index) {
    const stop = this.content.stops[index];
    const isInView = stop && stop.at >= this.span[0] && stop.at <= this.span[1];
    this.cursor = isInView ? index : null;
    fill(this.readout, isInView && readout(stop, this.content.style === "percent" ? percent : reading));
    fill(this.overlay);
    if (!isInView) return;
    const { x, y, top, bottom } = this.frame;
    const [pixel, width] = [x(stop.at), this.plot.clientWidth];
    const onLines = stop.points.filter(({ layer, low }) => layer.value && low !== null);
    fill(
      this.overlay,
      svg("path", { class: "cursor", d: `M${pixel} ${top}V${bottom}` }),
      onLines.map(({ layer, low }) => svg("circle", { class: `mark ${layer.kind}`, cx: pixel, cy: y(low), r: 4 })),
    );
    const side =
      pixel < width / 2 ? { left: `${pixel + 12}px`, right: "" } : { left: "", right: `${width - pixel + 12}px` };
    Object.assign(this.readout.style, side);
  }

  // Moves the cursor, and the view if the cursor would leave it.
  reach(index) {
    const stop = this.content.stops[index];
    if (!stop) return;
    const [from, to] = this.span;
    if (stop.at < from || stop.at > to) this.show(stop.at - (to - from) / 2, stop.at + (to - from) / 2);
    this.point(index);
  }

  press(event) {
    const { stops, origin } = this.content;
    const at = this.cursor ?? nearest(stops, Math.min(origin ?? Infinity, this.span[1]));
    const stride = this.cursor === null ? 0 : event.shiftKey ? 10 : 1;
    const isMarked = (stop) => stop.points.some((point) => point.layer.text);
    const act = {
      ArrowLeft: () => this.reach(Math.max(at - stride, 0)),
      ArrowRight: () => this.reach(Math.min(at + stride, stops.length - 1)),
      Home: () => this.reach(0),
      End: () => this.reach(stops.length - 1),
      PageUp: () => this.reach(stops.findLastIndex((stop, i) => i < at && isMarked(stop))),
      PageDown: () => this.reach(stops.findIndex((stop, i) => i > at && isMarked(stop))),
      Escape: () => this.point(null),
      "+": () => this.zoom(0.5),
      "=": () => this.zoom(0.5),
      "-": () => this.zoom(2),
      0: () => this.show(...this.whole),
    }[event.key];
    if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act();
  }

  pixelOf(event) {
    return event.clientX - this.plot.getBoundingClientRect().left;
  }

  grab(event) {
    if (event.button !== 0) return;
    this.plot.setPointerCapture(event.pointerId);
    this.hover(event);
    this.dragStart = this.pixelOf(event);
  }

  hover(event) {
    if (!this.frame) return;
    const pixel = this.pixelOf(event);
    const { positionOf, top, bottom } = this.frame;
    this.point(nearest(this.content.stops, positionOf(pixel)));
    if (this.dragStart !== null)
      this.overlay.append(
        svg("path", { class: "selection", d: `M${this.dragStart} ${top}H${pixel}V${bottom}H${this.dragStart}z` }),
      );
  }

  release(event) {
    const ends = [this.dragStart ?? this.pixelOf(event), this.pixelOf(event)].sort((a, b) => a - b);
    this.dragStart = null;
    if (ends[1] - ends[0] >= LEAST_DRAG) this.show(...ends.map(this.frame.positionOf));
  }
}

function zoomButtons(view) {
  const button = (face, name, onclick) =>
    html("button", { type: "button", class: "small", "aria-label": name, title: name, onclick }, face);
  return html(
    "div",
    { class: "row zoom" },
    button("‹", "Earlier", () => view.pan(-0.5)),
    button("›", "Later", () => view.pan(0.5)),
    button("−", "Zoom out", () => view.zoom(2)),
    button("+", "Zoom in", () => view.zoom(0.5)),
    button("All", "Show all", () => view.show(...view.whole)),
  );
}

// Layers are described in layers.js. The view opens at the time `from`, and is shaded after the time `origin`.
// `style` is "percent" for shares, and `low` makes a smaller chart.
export function chart(label, layers, { from, origin, style, low } = {}) {
  const content = { ...arrange(layers), origin: origin === undefined ? undefined : position(origin), style };
  if (!content.stops.length) return hint("There is nothing to draw.");
  const view = new Chart(content, label, position(from));
  const legend = content.layers.map((layer) => html("span", {}, key(layer), layer.name));
  return html(
    "figure",
    { class: low ? "chart low" : "chart" },
    html("div", { class: "row" }, html("div", { class: "row legend grow" }, legend), zoomButtons(view)),
    view.plot,
    view.dates,
    !low && html("figcaption", { class: "faint" }, HELP),
  );
}
