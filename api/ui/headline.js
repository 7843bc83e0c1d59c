// What a headline would do to a forecast. Nothing is stored.
import { amend } from "./address.js";
import { get, send } from "./api.js";
import { curlCard } from "./curl.js";
import { FAN_QUANTILES, anchorOf, fan } from "./fan.js";
import { onlySeries, seriesPicker, seriesQuery } from "./series.js";
import { card, facts, failure, field, form, hint, input, row, submit, warnings } from "./widgets.js";
import { dataTime, percent, signed } from "./words.js";

const HISTORY = 200;

function effectFacts({ time, documents: { effect, mean_without: without } }) {
  const peak = effect.reduce((best, value, i) => (Math.abs(value) > Math.abs(effect[best]) ? i : best), 0);
  if (effect[peak] === 0) return hint("This headline does not move the forecast.");
  const share = without[peak] > 0 && (effect[peak] > 0 ? "+" : "") + percent(effect[peak] / without[peak]);
  return facts(
    [
      ["Largest effect", signed(effect[peak])],
      ["As a share", share],
      ["At", dataTime(time[peak])],
      ["Sum over the horizon", effect.length > 1 && signed(effect.reduce((sum, value) => sum + value))],
    ],
    "large",
  );
}

function effectCard(reply) {
  const series = onlySeries(reply.forecasts);
  const without = series.documents && {
    name: "Mean without the headline",
    kind: "reference",
    time: series.time,
    value: series.documents.mean_without,
    anchor: anchorOf(series),
  };
  return card(
    null,
    warnings(reply.read_as.warnings),
    series.documents && effectFacts(series),
    fan(series, [without], { byMean: true }),
  );
}

export async function headlineTab(context) {
  const { model, query, signal } = context;
  const plain = get(["models", model.name, "forecast"], {
    ...seriesQuery(query),
    quantiles: FAN_QUANTILES,
    history: HISTORY,
  });
  const series = onlySeries((await send(plain, signal)).forecasts);
  const time = query.time || (series.history?.time.at(-1) ?? series.time[0]);
  const document = { time, about: query.about || undefined, text: query.text ?? "Your headline" };
  const call = { ...plain, method: "POST", json: { documents: [document] } };
  const result = query.text
    ? await send(call, signal).then(effectCard, (error) => failure(error.message))
    : card(null, fan(series, [], { byMean: true }));
  const text = input("text", query.text, { required: true, placeholder: "Rail strike called for tomorrow" });
  return [
    card(
      null,
      row(seriesPicker(context, series)),
      form(
        (values) => amend({ ...values, time: values.time || null, about: values.about || null }),
        row(
          field("Headline", text, true),
          field("Published", input("time", query.time, { placeholder: dataTime(time) })),
          field("About the time", input("about", query.about, { placeholder: "the same" })),
          submit("Try it"),
        ),
      ),
      hint("The forecast is made as if this had been posted. Nothing is stored."),
    ),
    result,
    curlCard(call),
  ];
}
