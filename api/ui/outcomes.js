// The views of a model that classifies or regresses an attribute of each item.
import { address, amend, amended } from "./address.js";
import { get, send, sendPaged } from "./api.js";
import { curlCard } from "./curl.js";
import {
  barColumn,
  card,
  facts,
  field,
  form,
  hint,
  input,
  link,
  paragraph,
  row,
  select,
  submit,
  table,
} from "./widgets.js";
import { number, percent, signed } from "./words.js";

const PAGE = 200;

// Of a 0/1 label, the value is a probability; of other classes, a class.
function verdict({ task }, { value, probabilities = {} }) {
  if (task === "regress") return number(value);
  const classes = Object.keys(probabilities);
  if (classes.every((name) => name === "0" || name === "1")) return `${percent(value)} likely to be 1`;
  return `${value} (${percent(probabilities[value])})`;
}

const band = ({ quantiles }) => quantiles && `${number(quantiles["0.1"])} to ${number(quantiles["0.9"])}`;

export async function predictionsTab({ model, query, signal }) {
  const all = query.all ?? "true";
  const call = get(["models", model.name, "predictions"], { all, limit: PAGE, after: query.after });
  const { reply, next } = await sendPaged(call, signal);
  const choices = [
    ["true", "All"],
    ["false", "Those without a label"],
  ];
  const list = table(reply.predictions, [
    ["Item", ({ item }) => link(address(["models", model.name, "explain"], { item }), item || "(no item)")],
    [`Predicted ${reply.label}`, (entry) => verdict(reply, entry), "number"],
    reply.task === "regress" && ["80% band", band, "number"],
    ["Actual", (entry) => entry.actual ?? "–", "number"],
    ["Trained on", (entry) => (entry.trained_on ? "yes" : "no"), "number"],
  ]);
  return [
    card(
      null,
      row(
        field(
          "Items",
          select("all", choices, all, (event) => amend({ all: event.target.value, after: null })),
        ),
      ),
      reply.predictions.length ? list : paragraph("There are no such items."),
      hint(
        "The prediction for an item that the model was trained on is flattering. Choose an item to see its reasons.",
      ),
      next && paragraph(link(amended({ after: next.query.after }), "The next items")),
    ),
    curlCard(call),
  ];
}

function reasons(reply, entry) {
  const { features } = entry;
  return [
    facts([
      [`Predicted ${reply.label}`, verdict(reply, entry)],
      ["80% band", band(entry)],
      ["Actual", entry.actual],
    ]),
    table(features, [
      ["Feature", (feature) => feature.name],
      ["Value", (feature) => feature.value ?? "–", "number"],
      ["Contribution", (feature) => signed(feature.contribution), "number"],
      barColumn(features, (feature) => feature.contribution),
    ]),
    hint(
      `In ${reply.units} units: a base of ${number(entry.base)}, these, and ${signed(entry.others)} from the rest make ${number(entry.total)}.`,
      "class" in entry && ` A positive contribution speaks for ${entry.class}.`,
    ),
  ];
}

export async function outcomeExplanationTab({ model, query, signal }) {
  const call = get(["models", model.name, "explain"], { item: query.item });
  const reply = await send(call, signal);
  const { importances } = reply;
  const entry = reply.predictions.find(({ item }) => item === query.item);
  return [
    card(
      "One item's reasons",
      form(amend, row(field("Item", input("item", query.item, { required: true })), submit("Explain"))),
      entry && reasons(reply, entry),
    ),
    card(
      "What matters most over all items",
      table(importances, [
        ["Input", (each) => each.name],
        ["Importance", (each) => each.importance, "number"],
        barColumn(importances, (each) => each.importance),
      ]),
    ),
    curlCard(call),
  ];
}
