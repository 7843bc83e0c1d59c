// The pieces that views are made of.
import { fill, html } from "./dom.js";
import { number } from "./words.js";

export const stack = (...children) => html("div", { class: "stack" }, children);
export const row = (...children) => html("div", { class: "row" }, children);
export const pair = (...children) => html("div", { class: "pair" }, children);
export const card = (title, ...children) =>
  html("section", { class: "card" }, title && html("h2", {}, title), children);
export const paragraph = (...children) => html("p", {}, children);
export const hint = (...children) => html("p", { class: "faint" }, children);
export const link = (href, ...children) => html("a", { href }, children);
export const badge = (word) => html("span", { class: `badge ${word}` }, word);
export const disclosure = (title, ...children) => html("details", {}, html("summary", {}, title), stack(children));
export const failure = (text) => html("p", { class: "notice error", role: "alert" }, text);
export const submit = (label) => html("button", { class: "primary", id: "submit" }, label);

// A warning for each column of a wide table would push the chart off the screen.
export function warnings(texts = []) {
  const notices = texts.map((text) => html("p", { class: "notice warning" }, text));
  if (notices.length <= 3) return notices;
  return [notices.slice(0, 2), disclosure(`${notices.length - 2} more warnings`, notices.slice(2))];
}

export const heading = (title, subtitle, ...controls) =>
  row(html("div", { class: "grow" }, html("h1", {}, title), subtitle && hint(subtitle)), controls);

export const field = (label, control, grows) =>
  html("label", { class: grows ? "field grow" : "field" }, html("span", {}, label), control);

export const input = (name, value, attributes) =>
  html("input", { name, id: `field-${name}`, value, autocomplete: "off", ...attributes });

// Each choice is a value, or [value, label].
export function select(name, choices, chosen, onchange) {
  const option = ([value, label = value]) => html("option", { value, selected: `${value}` === `${chosen}` }, label);
  return html(
    "select",
    { name, id: `field-${name}`, onchange },
    choices.map((choice) => option([choice].flat())),
  );
}

// Entries are [name, value]; those without a value are left out.
export function facts(entries, size = "") {
  const known = entries.filter(([, value]) => value || value === 0);
  const fact = ([name, value]) =>
    html("div", {}, html("dt", {}, name), html("dd", {}, typeof value === "number" ? number(value) : value));
  return html("dl", { class: `facts ${size}` }, known.map(fact));
}

// Columns are [title, cell of a row, class]. A cell that is a number is formatted.
export function table(rows, columns) {
  const shown = columns.filter(Boolean);
  const cell = (value, kind) => html("td", { class: kind }, typeof value === "number" ? number(value) : value);
  const head = html(
    "tr",
    {},
    shown.map(([title, , kind]) => html("th", { class: kind, scope: "col" }, title)),
  );
  const body = rows.map((entry) =>
    html(
      "tr",
      {},
      shown.map(([, read, kind]) => cell(read(entry), kind)),
    ),
  );
  return html("div", { class: "scroll long" }, html("table", {}, html("thead", {}, head), html("tbody", {}, body)));
}

// A column of bars, to the scale of the largest.
export function barColumn(rows, read) {
  const largest = Math.max(...rows.map((entry) => Math.abs(read(entry)))) || 1;
  const bar = (value) =>
    html("div", { class: value < 0 && "negative", style: { width: `${(100 * Math.abs(value)) / largest}%` } });
  return ["", (entry) => bar(read(entry)), "bar"];
}

// Runs one piece of work at a time for a button, and puts a failure's message in `outlet`.
async function attempt(button, outlet, work) {
  if (button.ariaDisabled === "true") return;
  button.ariaDisabled = "true";
  fill(outlet);
  try {
    await work();
  } catch (error) {
    fill(outlet, failure(error.message));
  }
  button.ariaDisabled = null;
}

export const action = (label, outlet, work, id) =>
  html("button", { type: "button", id, onclick: (event) => attempt(event.currentTarget, outlet, work) }, label);

// `work` gets the values of the form's controls by name.
export function form(work, ...children) {
  const outlet = stack();
  const onsubmit = (event) => {
    event.preventDefault();
    attempt(element.querySelector(".primary"), outlet, () => work(Object.fromEntries(new FormData(element))));
  };
  const element = html("form", { class: "stack", onsubmit }, children, outlet);
  return element;
}
