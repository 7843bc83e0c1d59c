// Chooses one of a model's series, which the URL keeps as `item` and `field`.
import { amend } from "./address.js";
import { get, pages } from "./api.js";
import { picker } from "./picker.js";
import { seriesName } from "./words.js";

// The query for the chosen series, or else for the first.
export const seriesQuery = ({ item, field }) => ({
  item,
  field,
  limit: field === undefined || item === undefined ? 1 : null,
});

export function onlySeries(entries) {
  if (!entries.length)
    throw new Error("The model has no series to forecast: its dataset holds no points of its targets.");
  return entries[0];
}

export function seriesPicker({ model, signal }, current) {
  // Only a forecast knows which series a model has, so this asks for the least of one.
  async function* batches() {
    const call = get(["models", model.name, "forecast"], { horizon: 1, quantiles: "", limit: 500 });
    for await (const page of pages(call, signal)) yield page.forecasts;
  }
  const choose = ({ item, field }) => amend({ item, field });
  return picker({ label: "Series", current: seriesName(current), source: batches(), nameOf: seriesName, choose });
}
