// The parameters that a posted file may need, and the controls that give them.
import { html } from "./dom.js";
import { field, input, select } from "./widgets.js";

// Each has a list of choices, or a hint.
const OF_TABLE = {
  time: "column of the time",
  item: "column of the item",
  field: "column of the field",
  value: "column of the value",
  columns: "only these columns",
  categories: "columns of categories",
  missing: "such as -200",
  first_year: "such as 1930",
  timezone: "such as Europe/Berlin",
  date_order: ["dmy", "mdy", "ymd"],
  decimal: ["point", "comma"],
  time_unit: ["step", "s", "ms", "us", "ns", "digits", "serial"],
  duplicates: ["sum", "mean", "last"],
  wide: ["items", "fields"],
  units: ["same", "any"],
};
const OF_SPEC = {
  targets: "fields to forecast",
  known: "fields known ahead",
  past: "other covariates",
  kind: "auto",
  frequency: "such as 1d",
  aggregate: ["mean", "sum", "last", "min", "max"],
  absent: ["missing", "zero"],
  transform: ["none", "rate"],
};
const ALL = { ...OF_TABLE, charset: "such as windows-1252", ...OF_SPEC };
const LISTS = ["targets", "known", "past"];

const pick = (values, names) =>
  Object.fromEntries(Object.entries(values).filter(([name]) => Object.hasOwn(names, name)));

export const tableParameters = (values) => pick(values, OF_TABLE);
export const specParameters = (values) => pick(values, OF_SPEC);

// As a spec has them. A comma separates names unless one of `fields` has that very name.
export function specOf(values, fields) {
  const typed = ([name, text]) => {
    if (LISTS.includes(name)) return [name, fields.includes(text) ? [text] : text.split(",")];
    return [name, /^\d+$/.test(text) ? Number(text) : text];
  };
  return Object.fromEntries(Object.entries({ horizon: values.horizon, ...specParameters(values) }).map(typed));
}

function control(name, value) {
  const help = ALL[name];
  const choices = Array.isArray(help) && [...new Set(["", ...help, value ?? ""])];
  return field(
    name,
    choices
      ? select(
          name,
          choices.map((choice) => [choice, choice || "not set"]),
          value ?? "",
        )
      : input(name, value, { placeholder: help }),
  );
}

// Those that are set, or that `message` names, are `wanted`. The `others` are the rest.
export function parameterControls(values, message) {
  const isNamed = (name) => new RegExp(Object.hasOwn(OF_SPEC, name) ? `\\b${name}\\b` : `\\b${name}=`).test(message);
  const isWanted = (name) => name in values || isNamed(name);
  const controls = (test) =>
    Object.keys(ALL)
      .filter(test)
      .map((name) => control(name, values[name]));
  return {
    wanted: controls(isWanted),
    others: html(
      "div",
      { class: "row" },
      controls((name) => !isWanted(name)),
    ),
  };
}
