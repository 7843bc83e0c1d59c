// The list of datasets, and one dataset with its points.
import { address, amend } from "./address.js";
import { get, send, sendAll, sendPaged } from "./api.js";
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
    load: () => [dataset.items],
    nameOf,
    choose: (item) => amend({ item, field: series.field, after: null }),
    fromText: dataset.item_count > dataset.items.length && ((text) => text),
  });
  const choose = (event) => amend({ item: series.item, field: event.target.value, after: null });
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

async function pointsPart(dataset, query, signal) {
  const path = ["datasets", dataset.name, "points"];
  const [series] = "field" in query ? [{ item: "", ...query }] : await send(get(path, { limit: 1 }), signal);
  if (!series) return {};
  const call = get(path, { item: series.item, field: series.field, limit: MOST_POINTS, after: query.after });
  const { reply, next } = await sendPaged(call, signal);
  const later =
    next && link(address(["datasets", dataset.name], { ...next.query, limit: null }), "Show the later ones");
  const element = card(
    null,
    seriesControls(dataset, series),
    pointsFigure(series, reply),
    later && hint(`These are ${number(MOST_POINTS)} of its points. `, later),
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
