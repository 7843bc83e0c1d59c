// A model's versions with their reports; rollback, which pins, and unpinning.
import { amended, refresh } from "./address.js";
import { get, send } from "./api.js";
import { curlCard } from "./curl.js";
import { html } from "./dom.js";
import { report, scoreColumns } from "./report.js";
import { action, badge, card, disclosure, hint, row, stack, table } from "./widgets.js";
import { moment } from "./words.js";

export async function versionsTab({ model, query, signal }) {
  const call = get(["models", model.name, "versions"]);
  const versions = await send(call, signal);
  const shown =
    versions.find(({ version }) => `${version}` === query.version) ??
    versions.find(({ active }) => active) ??
    versions[0];
  const outlet = stack();

  const switchCall = ({ version, active }) => ({
    method: "PUT",
    path: ["models", model.name, "active"],
    json: { version: active && model.pinned ? null : version },
  });
  const switchLabel = ({ version, active }) => {
    if (active) return model.pinned ? "Unpin" : "Pin";
    return `${version < model.active_version ? "Roll back" : "Switch"} to ${version}`;
  };
  const name = (entry) =>
    row(
      html(
        "a",
        { id: `version-${entry.version}`, href: amended({ version: entry.version }) },
        `Version ${entry.version}`,
      ),
      entry.active && badge("active"),
      entry.provisional && badge("provisional"),
    );

  return [
    card(
      null,
      table(versions, [
        ["Report of", name],
        ["Kind", (entry) => entry.kind],
        ["Trained", (entry) => html("time", {}, moment(entry.created))],
        ...scoreColumns(versions, (entry) => entry.report?.model),
        [
          "",
          (entry) =>
            action(switchLabel(entry), outlet, () => send(switchCall(entry)).then(refresh), `switch-${entry.version}`),
          "number",
        ],
      ]),
      outlet,
      hint("A version that you switch to is pinned: no training replaces it until you unpin it."),
    ),
    card(
      `Report of version ${shown.version}`,
      report(shown.report),
      disclosure("Its spec", html("pre", {}, JSON.stringify(shown.spec, null, 2))),
    ),
    curlCard(call, {
      ...switchCall(shown),
      caption: shown.active && model.pinned ? "To unpin:" : `To serve version ${shown.version} and pin it:`,
    }),
  ];
}
