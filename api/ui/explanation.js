// Why a forecast is what it is: its parts, the members of a blend, documents, and links between series.
import { get, send } from "./api.js";
import { chart } from "./chart.js";
import { curlCard } from "./curl.js";
import { html } from "./dom.js";
import { graphCard } from "./graph.js";
import { onlySeries, seriesPicker, seriesQuery } from "./series.js";
import { barColumn, card, hint, paragraph, row, table, warnings } from "./widgets.js";
import { count, dataTime, number, percent, sentence, signed } from "./words.js";

const HUES = 7;

const average = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const largest = (values) => values.reduce((best, value) => (Math.abs(value) > Math.abs(best) ? value : best), 0);

function partsCard({ time, mean, parts: [level, ...parts] }) {
  const movements = parts.toSorted((a, b) => b.share - a.share);
  const drawn = movements.filter((part) => part.share > 0).slice(0, HUES);
  const layers = drawn.map(({ name, values }, i) => ({ name, kind: `hue${i}`, time, value: values }));
  return card(
    "What the forecast is made of",
    paragraph(
      `On average, these parts lead from a level of ${number(average(level.values))} to a forecast of ${number(average(mean))}.`,
    ),
    time.length > 1 && layers.length > 0 && chart("The parts over the horizon", layers, { low: true }),
    table(movements, [
      ["Part", (part) => part.name],
      ["Adds on average", (part) => signed(average(part.values)), "number"],
      ["Share of all movement", (part) => percent(part.share), "number"],
      barColumn(movements, (part) => part.share),
    ]),
    hint("Parts say how the model arrived at a number, not what causes what in the world."),
  );
}

function documentsCard({ used, reason }, documents) {
  const moved = documents?.moved_by ?? [];
  return card(
    "Documents",
    paragraph(`They are ${used ? "used" : "not used"}: ${reason}.`),
    moved.length > 0 &&
      table(moved, [
        ["Published", (entry) => html("time", {}, dataTime(entry.time))],
        ["Text", (entry) => entry.text ?? entry.id ?? "(an embedding)"],
        ["Largest effect", (entry) => signed(largest(entry.effect)), "number"],
        barColumn(moved, (entry) => largest(entry.effect)),
      ]),
    documents &&
      hint(
        `The model sees ${count(documents.seen, "document")}.`,
        !documents.complete && " These move the forecast most.",
      ),
  );
}

const weightsCard = (title, entries, columns) =>
  entries?.length > 0 &&
  card(
    title,
    table(entries, [
      ...columns,
      ["Weight", (entry) => percent(entry.weight), "number"],
      barColumn(entries, (entry) => entry.weight),
    ]),
  );

export async function explanationTab(context) {
  const call = get(["models", context.model.name, "explain"], seriesQuery(context.query));
  const reply = await send(call, context.signal);
  const series = onlySeries(reply.explanations);
  const summaryOf = ({ kind }) => reply.members?.find((member) => member.kind === kind)?.summary;
  return [
    card(
      null,
      row(seriesPicker(context, series)),
      paragraph(reply.summary),
      series.form && paragraph(`For this series it chose ${series.form}.`),
      warnings([...(reply.warnings ?? []), sentence(series.note)].filter(Boolean)),
    ),
    partsCard(series),
    reply.graph && graphCard(reply, series, context.model.spec.targets),
    reply.documents && documentsCard(reply.documents, series.documents),
    weightsCard("The members of the blend", series.members, [
      ["Kind", (member) => member.form ?? member.kind],
      ["What it is", summaryOf],
    ]),
    weightsCard("The items that it is forecast from", series.similar_items, [["Item", (entry) => entry.item]]),
    curlCard(call),
  ];
}
