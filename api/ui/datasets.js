// The list of datasets, and one dataset with its points.
import { address, amend } from "./address.js";
import { get, pages, send, sendAll, sendPaged } from "./api.js";
import { position } from "./axes.js";
import { chart } from "./chart.js";
import { curlCard } from "./curl.js";
import { newModelCard } from "./keep.js";
import { modelsTable } from "./models.js";
import { picker } from "./picker.js";
import { card, facts, field, heading, hint, link, paragraph, row, select, table, warnings } from "./widgets.js";
import { dataTime, moment, number, seriesName } from "./words.js";

const MOST_POINTS = 20000;
const MOST_ROWS = 200;

export async function datasetsView({ signal }) {
  const call = get(["datasets"]);
  const datasets = await sendAll(call, signal);
  const list = table(datasets, [
    ["Name", ({ name }) => link(address(["datasets", name]), name)],
    ["Series", (dataset) => dataset.series, "number"],
    ["Documents", (dataset) => dataset.documents, "number"],
    ["Attributes", (dataset) => dataset.attributes, "number"],
    ["Clock", (dataset) => (dataset.counts_steps ? "steps" : dataset.timezone)],
    ["Keeps", (dataset) => dataset.retention ?? "everything"],
    ["Created", (dataset) => moment(dataset.created)],
  ]);
  const none = paragraph(
    "There are no datasets yet. ",
    link("#/", "Forecast a file"),
    " and keep it, or post one with curl.",
  );
  const example = {
    method: "POST",
    path: ["datasets", "mine", "points"],
    file: { name: "yours.csv" },
    caption: "To store a file:",
  };
  return [heading("Datasets"), card(null, datasets.length ? list : none), curlCard(call, !datasets.length && example)];
}

function summaryCard(dataset) {
  return card(
    null,
    facts([
      ["Points", dataset.points],
      ["Series", dataset.series],
      ["Items", dataset.item_count],
      ["Fields", dataset.field_count],
      ["First", dataTime(dataset.first)],
      ["Last", dataTime(dataset.last)],
      ["Frequency", dataset.frequency],
      ["Gaps", dataset.gaps],
      ["Time zone", !dataset.counts_steps && dataset.timezone],
      ["Keeps", dataset.retention ?? "everything"],
      ["Documents", dataset.documents],
      ["Attributes", dataset.attributes],
    ]),
    dataset.embedder?.error && warnings([dataset.embedder.error]),
  );
}

function seriesControls(dataset, series) {
  const nameOf = (item) => item || "(no item)";
  const items = picker({
    label: "Item",
    current: nameOf(series.item),
    source: dataset.items,
    nameOf,
    choose: (item) => amend({ item, field: series.field, to: null }),
    fromText: dataset.item_count > dataset.items.length && ((text) => text),
  });
  const choose = (event) => amend({ item: series.item, field: event.target.value, to: null });
  const fields = select("field", [...new Set([...dataset.fields, series.field])], series.field, choose);
  return row(dataset.item_count > 1 && items, field("Field", fields));
}

function pointsFigure(series, points) {
  if (!points.length) return hint("This item has no points of this field.");
  if (typeof points[0].value === "string") {
    const columns = [
      ["Time", (point) => dataTime(point.time)],
      ["Category", (point) => point.value],
    ];
    return [
      points.length > MOST_ROWS && hint(`The last ${MOST_ROWS} of them:`),
      table(points.slice(-MOST_ROWS), columns),
    ];
  }
  const [time, value] = [points.map((point) => point.time), points.map((point) => point.value)];
  return chart(`Points of ${seriesName(series)}`, [{ name: series.field, kind: "actual", time, value }]);
}

// Points are listed oldest first. Where they fill more than a page, this reads back from `to` instead, over the time
// that the first page spanned, and doubles that until it has enough.
async function newestPoints(call, dataset, signal) {
  const { reply: oldest, next } = await sendPaged(call, signal);
  if (!next) return { call, points: oldest };
  const to = call.query.to ?? dataset.last;
  const [start, end] = [position(oldest[0].time), dataset.counts_steps ? Number(to) : position(to)];
  for (let span = position(oldest.at(-1).time) - start + 1; ; span *= 2) {
    const isWhole = !(end - span > start);
    const from = isWhole ? null : dataset.counts_steps ? end - span : new Date(end - span).toISOString();
    const recent = get(call.path, { ...call.query, from });
    let points = [];
    for await (const page of pages(recent, signal)) points = points.concat(page).slice(-MOST_POINTS);
    if (isWhole || points.length >= MOST_POINTS / 2)
      return { call: get(call.path, { ...call.query, from: points[0]?.time }), points, hasEarlier: true };
  }
}

async function pointsPart(dataset, query, signal) {
  const path = ["datasets", dataset.name, "points"];
  const [series] = "field" in query ? [{ item: "", ...query }] : await send(get(path, { limit: 1 }), signal);
  if (!series) return {};
  const { item, field: name } = series;
  const all = get(path, { item, field: name, to: query.to, limit: MOST_POINTS });
  const { call, points, hasEarlier } = await newestPoints(all, dataset, signal);
  const upTo = (to, text) => link(address(["datasets", dataset.name], { item, field: name, to }), text);
  const element = card(
    null,
    seriesControls(dataset, series),
    pointsFigure(series, points),
    (hasEarlier || query.to) &&
      row(
        hint(`These are ${number(points.length)} of its points.`),
        hasEarlier && hint(upTo(points[0]?.time, "Show earlier ones")),
        query.to && hint(upTo(null, "Show the newest")),
      ),
  );
  return { call, element };
}

export async function datasetView({ parts: [, name], query, signal }) {
  const call = get(["datasets", name]);
  const [dataset, allModels] = await Promise.all([send(call, signal), sendAll(get(["models"]), signal)]);
  const models = allModels.filter((model) => model.spec.dataset === name);
  const points = await pointsPart(dataset, query, signal);
  return [
    heading(name, "Dataset"),
    summaryCard(dataset),
    points.element,
    models.length > 0 && card("Its models", modelsTable(models)),
    dataset.points > 0 && newModelCard(name, allModels),
    curlCard(call, points.call),
  ];
}
