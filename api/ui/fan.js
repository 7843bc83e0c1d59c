// One series' forecast as a fan chart, and as a table.
import { chart } from "./chart.js";
import { disclosure, hint, table, warnings } from "./widgets.js";
import { dataTime, reading, seriesName } from "./words.js";

// What a forecast must be asked for.
export const FAN_QUANTILES = "0.1,0.25,0.5,0.75,0.9";

const LEAST_STEPS_SHOWN = 40;

function caveats({ fallback, ended }) {
  return warnings(
    [
      fallback && `The model cannot forecast this series itself, so ${fallback} stood in.`,
      ended && "This series has stopped. Its forecast continues from its last point.",
    ].filter(Boolean),
  );
}

// The last actual value, from which the fan opens.
export function anchorOf({ history }) {
  const value = history?.value.at(-1) ?? null;
  return value === null ? null : { time: history.time.at(-1), value };
}

function numbers({ time, mean, quantiles }) {
  const level = (title, name) => [title, (i) => reading(quantiles[name][i]), "number"];
  return table(
    [...time.keys()],
    [
      ["Time", (i) => dataTime(time[i])],
      level("10%", "0.1"),
      level("Median", "0.5"),
      level("90%", "0.9"),
      ["Mean", (i) => reading(mean[i]), "number"],
    ],
  );
}

// `more` are further layers. The line is the median, or with `byMean` the mean.
export function fan(series, more = [], { byMean } = {}) {
  const { time, quantiles, history = { time: [], value: [] } } = series;
  const ahead = { time, anchor: anchorOf(series) };
  const layers = [
    { ...ahead, name: "80% band", kind: "outer", low: quantiles["0.1"], high: quantiles["0.9"] },
    { ...ahead, name: "50% band", kind: "inner", low: quantiles["0.25"], high: quantiles["0.75"] },
    { ...ahead, name: byMean ? "Mean" : "Median", kind: "forecast", value: byMean ? series.mean : quantiles["0.5"] },
    { ...history, name: "Actual", kind: "actual" },
    ...more,
  ];
  const from = history.time.at(-Math.max(LEAST_STEPS_SHOWN, 4 * time.length));
  return [
    caveats(series),
    series.transform === "rate" && hint("This field is a counter. The chart shows its increase per second."),
    chart(`Forecast of ${seriesName(series)}`, layers, { from, origin: history.time.at(-1) }),
    disclosure("The numbers", numbers(series)),
  ];
}
