// The report of a version or a backtest.
import { html } from "./dom.js";
import { barColumn, disclosure, hint, paragraph, table, warnings } from "./widgets.js";
import { duration, number, percent, sentence } from "./words.js";

const SCORES = {
  mase: "MASE",
  wql: "Quantile loss",
  mae: "MAE",
  rmse: "RMSE",
  auroc: "AUROC",
  log_loss: "Log loss",
  brier: "Brier",
  accuracy: "Accuracy",
  coverage: "In the 80% band",
};
const SHARES = ["accuracy", "coverage"];

// A column for each score that some row has.
export function scoreColumns(rows, scoresOf) {
  const column = ([name, title]) => [
    title,
    (entry) => (SHARES.includes(name) ? percent : number)(scoresOf(entry)?.[name]),
    "number",
  ];
  return Object.entries(SCORES)
    .filter(([name]) => rows.some((entry) => Number.isFinite(scoresOf(entry)?.[name])))
    .map(column);
}

// Rows are [name, scores].
export function scoresTable(given) {
  const rows = given.filter(([, scores]) => scores);
  return (
    rows.length > 0 && table(rows, [["Scores of", ([name]) => name], ...scoreColumns(rows, ([, scores]) => scores)])
  );
}

function blend(members) {
  const tried = members.filter((member) => !member.skipped).sort((a, b) => b.weight - a.weight);
  const skipped = members.filter((member) => member.skipped);
  const nameOf = (member) => member.kind ?? member.name;
  return [
    html("h3", {}, "What was tried"),
    table(tried, [
      ["Kind", nameOf],
      ["Weight", (member) => member.weight, "number"],
      barColumn(tried, (member) => member.weight ?? 0),
      ...scoreColumns(tried, (member) => member),
      ["Took", ({ seconds }) => Number.isFinite(seconds) && duration(seconds), "number"],
    ]),
    skipped.length > 0 &&
      disclosure(
        "What was left out",
        table(skipped, [
          ["Kind", nameOf],
          ["Why", (member) => member.skipped],
        ]),
      ),
  ];
}

function proof(documents) {
  return [
    html("h3", {}, "Documents"),
    documents.reason && paragraph(`They are ${documents.used ? "used" : "not used"}: ${documents.reason}.`),
    scoresTable([
      ["With them", documents.with],
      ["Without", documents.without],
      ["With their dates shuffled", documents.shuffled],
    ]),
  ];
}

export function report(content) {
  if (!content) return hint("There is no report.");
  const members = content.candidates ?? content.learners;
  return [
    warnings(content.warnings),
    scoresTable([
      ["This model", content.model],
      ["Seasonal naive", content.seasonal_naive],
      ["A constant", content.constant],
    ]),
    content.note && hint(sentence(content.note)),
    content.documents && proof(content.documents),
    members && blend(members),
    disclosure("The whole report", html("pre", {}, JSON.stringify(content, null, 2))),
  ];
}
