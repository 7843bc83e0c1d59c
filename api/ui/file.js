// The first view: drop a file and see its forecast. The URL keeps the parameters, and this module the file.
import { address, amend, go } from "./address.js";
import { get, send, sendPaged } from "./api.js";
import { curlCard } from "./curl.js";
import { html, refill } from "./dom.js";
import { FAN_QUANTILES, fan } from "./fan.js";
import { keepCard } from "./keep.js";
import { parameterControls, specParameters, tableParameters } from "./parameters.js";
import { picker } from "./picker.js";
import {
  card,
  disclosure,
  facts,
  failure,
  field,
  form,
  heading,
  hint,
  input,
  pair,
  row,
  stack,
  submit,
  warnings,
} from "./widgets.js";
import { count, number, seriesName } from "./words.js";

const DEFAULT_HORIZON = "12";
// Every series of the reply carries its history, so a large file gets less of it.
const historyFor = (file) => (file?.size > 5e6 ? 200 : 1000);

let chosenFile = null;

function dropZone(signal) {
  // Parameters that were given for one file could misread the next without a word.
  const take = (file) => {
    if (!file) return;
    const isAnother = chosenFile && chosenFile.name !== file.name;
    chosenFile = file;
    if (isAnother) go(address([]));
    else amend({});
  };
  const zone = html(
    "label",
    { class: chosenFile ? "drop filled" : "drop" },
    html("input", { type: "file", id: "file", class: "unseen", onchange: (event) => take(event.target.files[0]) }),
    html("strong", {}, chosenFile?.name ?? "Drop a CSV file here, or choose one"),
    html(
      "span",
      { class: "faint" },
      chosenFile ? "Drop or choose another" : "It needs a column of times and one or more of numbers.",
    ),
  );
  // The whole window takes the drop, since a near miss would make the browser leave the page.
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(
      type,
      (event) => {
        if (!event.dataTransfer.types.includes("Files")) return;
        event.preventDefault();
        zone.classList.toggle("over", type === "dragover");
        if (type === "drop") take(event.dataTransfer.files[0]);
      },
      { signal },
    );
  }
  return zone;
}

function settingsCard(values, { refusal, advice }) {
  const { wanted, others } = parameterControls(values, refusal ?? advice);
  const apply = (given) => go(address([], Object.fromEntries(Object.entries(given).filter(([, value]) => value))));
  const horizon = field("Horizon: steps, or such as 4w", input("horizon", values.horizon, { required: true }));
  return card(
    refusal ? "This file was not forecast" : null,
    refusal && failure(refusal),
    form(apply, row(horizon, wanted, submit("Forecast")), disclosure("More parameters", others)),
  );
}

function forecastCard({ forecasts }, hasMore) {
  const shown = stack();
  const choose = (series) => refill(shown, fan(series));
  choose(forecasts[0]);
  const current = seriesName(forecasts[0]);
  return card(
    forecasts.length === 1 ? current : null,
    forecasts.length > 1 &&
      row(picker({ label: "Series", current, source: forecasts, nameOf: seriesName, choose })),
    hasMore &&
      hint(`These are the first ${number(forecasts.length)} series. Keep the file as a model to see them all.`),
    shown,
  );
}

function readingCard({ read_as: read, frequency, kind }) {
  const names = (list) =>
    list?.length > 12 ? `${list.slice(0, 12).join(", ")} and ${list.length - 12} more` : list?.join(", ");
  return card(
    "How it was read",
    facts([
      ["Table", `${count(read.rows, "row")} of ${read.format.toUpperCase()}`],
      ["Time", read.time],
      ["Order of dates", read.date_order],
      ["Time zone", read.timezone],
      ["Frequency", frequency],
      ["Items", read.wide ? "one in each column" : names(read.item)],
      ["Fields", names(read.fields)],
      ["Categories", names(read.categories)],
      ["Decimal mark", read.decimal],
      ["Columns left out", names(read.ignored)],
      ["Lines skipped", names(read.skipped_lines)],
      ["Values merged", read.duplicates || null],
      [
        "Signs dropped",
        names(Object.entries(read.units ?? {}).map(([column, unit]) => `${unit.stripped} in ${column}`)),
      ],
      ["Kind of model", kind],
    ]),
  );
}

async function outcome(call, values, signal) {
  try {
    const { reply, next } = await sendPaged(call, signal);
    return [
      warnings(reply.read_as.warnings),
      forecastCard(reply, Boolean(next)),
      settingsCard(values, { advice: reply.read_as.warnings?.join("\n") ?? "" }),
      pair(readingCard(reply), keepCard(call.file, values, reply.read_as.fields)),
    ];
  } catch (error) {
    if (error.status === 401) throw error;
    return settingsCard(values, { refusal: error.message });
  }
}

export async function fileView({ query, signal }) {
  const values = { horizon: DEFAULT_HORIZON, ...query };
  const call = {
    method: "POST",
    path: ["forecast"],
    file: chosenFile ?? { name: "yours.csv" },
    charset: values.charset,
    query: {
      horizon: values.horizon,
      ...tableParameters(values),
      ...specParameters(values),
      quantiles: FAN_QUANTILES,
      history: historyFor(chosenFile),
    },
  };
  // Learns whether a token is needed before a file is sent in vain.
  await send(get(["models"], { limit: 1 }), signal);
  return [
    heading("Forecast a file", "Nothing is stored unless you choose to keep it."),
    dropZone(signal),
    chosenFile && (await outcome(call, values, signal)),
    curlCard(call),
  ];
}
