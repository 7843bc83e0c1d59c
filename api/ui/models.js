// The list of models.
import { address } from "./address.js";
import { get, sendAll } from "./api.js";
import { curlCard } from "./curl.js";
import { badge, card, heading, link, paragraph, row, table } from "./widgets.js";
import { count, moment } from "./words.js";

export const predictsOutcome = ({ spec }) => ["classify", "regress"].includes(spec.task);

export const hasLedger = ({ spec }) => spec.frequency !== "irregular";

export function purpose(model) {
  const { task, label, kind, horizon, frequency } = model.spec;
  if (predictsOutcome(model)) return `${task} ${label}`;
  const step = /^\d+\D/.test(frequency) ? ` of ${frequency}` : "";
  return `${kind}, ${typeof horizon === "number" ? count(horizon, "step") + step : horizon} ahead`;
}

export const standing = (model) => [model.pinned && badge("pinned"), model.provisional && badge("provisional")];

export const modelsTable = (models) =>
  table(models, [
    ["Name", ({ name }) => link(address(["models", name]), name)],
    ["Dataset", ({ spec }) => link(address(["datasets", spec.dataset]), spec.dataset)],
    ["What it does", purpose],
    ["Version", (model) => row(model.active_version ?? "none yet", standing(model))],
    ["Last training", ({ job }) => job && badge(job.state)],
    ["Next", (model) => moment(model.next_training) ?? "–"],
  ]);

export async function modelsView({ signal }) {
  const call = get(["models"]);
  const models = await sendAll(call, signal);
  const none = paragraph(
    "There are no models yet. ",
    link("#/", "Forecast a file"),
    " and keep it, or train one on a ",
    link("#/datasets", "dataset"),
    ".",
  );
  return [heading("Models"), card(null, models.length ? modelsTable(models) : none), curlCard(call)];
}
