// How a model's forecasts have fared as the actuals arrived, over all its series.
import { address } from "./address.js";
import { get, send } from "./api.js";
import { chart } from "./chart.js";
import { curlCard } from "./curl.js";
import { html } from "./dom.js";
import { scoreColumns, scoresTable } from "./report.js";
import { card, disclosure, facts, hint, link, pair, paragraph, table, warnings } from "./widgets.js";
import { count, dataTime, number, percent, sentence, seriesName, signed } from "./words.js";

const MOST_ANOMALIES = 50;
const PERIODS = 20;

function summaryCard({ overall, backtest, series, watched, by_lead: leads, by_version: versions, recalibration }) {
  const factorAt = ({ lead }) => recalibration.find((entry) => entry.lead === lead)?.factor;
  const breakdown = (title, rows, name, more) =>
    disclosure(
      `By ${title.toLowerCase()}`,
      table(rows, [
        [title, (entry) => entry[name]],
        ["Scored", (entry) => entry.points, "number"],
        ...scoreColumns(rows, (entry) => entry),
        more,
      ]),
    );
  return card(
    null,
    facts(
      [
        ["Forecasts scored", overall.points],
        ["Mean absolute error", overall.mae],
        ["In the 80% band", percent(overall.coverage)],
        ["Bias: median less actual", signed(overall.bias)],
      ],
      "large",
    ),
    overall.replayed > 0 &&
      hint(`${number(overall.replayed)} of them were made afterwards, for steps that were posted in one go.`),
    watched < series &&
      hint(
        `${number(watched)} of its ${count(series, "series", "series")} are watched. The others have no scores and no anomalies.`,
      ),
    scoresTable([
      ["Live", overall],
      ["Its backtest", backtest],
    ]),
    breakdown("Steps ahead", leads, "lead", ["Bands now stretched by", factorAt, "number"]),
    breakdown("Version", versions, "version"),
  );
}

function trendCards({ over_time: periods, backtest, nominal_coverage: nominal }) {
  const time = periods.map((period) => period.to);
  const trend = (title, score, reference, level, style) =>
    card(
      title,
      chart(
        title,
        [
          Number.isFinite(level) && { name: reference, kind: "reference", time, value: time.map(() => level) },
          { name: "Live", kind: "forecast", time, value: periods.map((period) => period[score]) },
        ],
        { low: true, style },
      ),
    );
  return pair(
    trend("Mean absolute error", "mae", "Backtest", backtest?.mae),
    trend("In the 80% band", "coverage", "Aim", nominal, "percent"),
  );
}

function anomaliesCard(model, { anomalies, level }) {
  const seriesLink = ({ item, field }) =>
    link(address(["models", model.name, "forecast"], { item, field }), seriesName({ item, field }));
  return card(
    "The newest anomalies",
    anomalies.length === 0
      ? paragraph(`No actual lay outside its ${percent(level)} band.`)
      : table(anomalies, [
          ["Time", (entry) => html("time", {}, dataTime(entry.time))],
          ["Series", seriesLink],
          ["Actual", (entry) => entry.actual, "number"],
          [`${percent(level)} band`, ({ low, high }) => `${number(low)} to ${number(high)}`, "number"],
          ["Severity", (entry) => entry.severity, "number"],
        ]),
  );
}

export async function accuracyTab({ model, signal }) {
  const calls = [
    get(["models", model.name, "accuracy"], { buckets: PERIODS }),
    get(["models", model.name, "anomalies"], { limit: MOST_ANOMALIES }),
  ];
  const [accuracy, anomalies] = await Promise.all(calls.map((call) => send(call, signal)));
  return [
    accuracy.drift.flagged &&
      warnings([
        `The model has drifted: its recent error is ${accuracy.drift.error_ratio.toFixed(1)} times the expected one.`,
      ]),
    !accuracy.up_to_date && warnings(["The newest points are still being scored. Reload to see them."]),
    accuracy.overall.points > 0 && accuracy.note && warnings([sentence(accuracy.note)]),
    accuracy.overall.points > 0
      ? [summaryCard(accuracy), trendCards(accuracy), anomaliesCard(model, anomalies)]
      : card(null, paragraph(sentence(accuracy.note) ?? "Nothing is scored yet.")),
    curlCard(...calls),
  ];
}
