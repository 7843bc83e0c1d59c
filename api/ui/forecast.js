// A model's forecast of one series, with its history, documents and anomalies.
import { amend } from "./address.js";
import { Refusal, get, send, sendPaged } from "./api.js";
import { curlCard } from "./curl.js";
import { FAN_QUANTILES, fan } from "./fan.js";
import { hasLedger } from "./models.js";
import { onlySeries, seriesPicker, seriesQuery } from "./series.js";
import { card, field, hint, row, select, warnings } from "./widgets.js";
import { dataTime, number, sentence } from "./words.js";

const HISTORIES = [
  ["100", "100 steps"],
  ["500", "500 steps"],
  ["2000", "2,000 steps"],
  ["10000", "10,000 steps"],
];
const DEFAULT_HISTORY = "500";
const MOST_MARKS = 1000;
const LONGEST_TEXT = 160;

// Documents are listed oldest first, so where there are too many, this asks again for a shorter past.
async function documentMarks({ model, signal }, { item, history }) {
  const times = history.time;
  for (let steps = times.length; ; steps = Math.ceil(steps / 4)) {
    const call = get(["datasets", model.spec.dataset, "documents"], { from: times.at(-steps), limit: MOST_MARKS });
    const { reply, next } = await sendPaged(call, signal);
    if (next && steps > 1) continue;
    const documents = reply.filter((entry) => entry.item === null || entry.item === item);
    const text = documents.map((entry) => (entry.text ?? entry.id ?? "An embedding").slice(0, LONGEST_TEXT));
    return {
      call: documents.length > 0 && call,
      layer: { name: "Document", kind: "document", time: documents.map((entry) => entry.about), text },
      note:
        (next || steps < times.length) &&
        `There are too many documents to mark all. The marks start at ${dataTime(call.query.from)}.`,
    };
  }
}

async function anomalyMarks({ model, signal }, { item, field: name, history }) {
  if (!hasLedger(model)) return {};
  const call = get(["models", model.name, "anomalies"], {
    item,
    field: name,
    from: history.time[0],
    limit: MOST_MARKS,
  });
  const { anomalies, note } = await send(call, signal);
  const layer = {
    name: "Anomaly",
    kind: "anomaly",
    time: anomalies.map((entry) => entry.time),
    value: anomalies.map((entry) => entry.actual),
    text: anomalies.map(
      (entry) => `Anomaly: ${entry.direction} the expected ${number(entry.low)} to ${number(entry.high)}`,
    ),
  };
  return { call: anomalies.length > 0 && call, layer, note: sentence(note) };
}

// The forecast is worth showing even if its marks cannot be had.
const orNote = (marks) =>
  marks.catch((error) => {
    if (!(error instanceof Refusal)) throw error;
    return { note: `Some marks are missing: ${error.message}` };
  });

export async function forecastTab(context) {
  const { model, query, signal } = context;
  const history = query.history ?? DEFAULT_HISTORY;
  const call = get(["models", model.name, "forecast"], { ...seriesQuery(query), quantiles: FAN_QUANTILES, history });
  const reply = await send(call, signal);
  const series = onlySeries(reply.forecasts);
  const sources = series.history?.time.length ? [documentMarks, anomalyMarks] : [];
  const marks = await Promise.all(sources.map((source) => orNote(source(context, series))));
  const length = select("history", HISTORIES, history, (event) => amend({ history: event.target.value }));
  return [
    warnings(reply.warnings),
    card(
      null,
      row(seriesPicker(context, series), field("History", length)),
      fan(
        series,
        marks.map(({ layer }) => layer),
      ),
      marks.map(({ note }) => note && hint(note)),
    ),
    curlCard(call, ...marks.map((each) => each.call)),
  ];
}
