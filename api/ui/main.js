// Shows the view that the URL names. A view is an async function of { parts, query, signal } that returns
// elements; `signal` aborts when the view is left.
import { here, refresh } from "./address.js";
import { datasetView, datasetsView } from "./datasets.js";
import { refill } from "./dom.js";
import { fileView } from "./file.js";
import { jobView, jobsView } from "./jobs.js";
import { modelView } from "./model.js";
import { modelsView } from "./models.js";
import { forgetToken, token, tokenView } from "./token.js";
import { failure, heading } from "./widgets.js";

// The view of a section, and that of one thing in it.
const SECTIONS = new Map([
  ["", [fileView]],
  ["datasets", [datasetsView, datasetView]],
  ["models", [modelsView, modelView]],
  ["jobs", [jobsView, jobView]],
]);

const main = document.querySelector("main");
const forget = document.getElementById("forget");
let visit;

async function content(signal) {
  try {
    const { parts, query } = here();
    const view = SECTIONS.get(parts[0] ?? "")?.[parts.length > 1 ? 1 : 0];
    if (!view) throw new Error("There is no such view.");
    return await view({ parts, query, signal });
  } catch (error) {
    if (signal.aborted) return null;
    return error.status === 401 ? tokenView() : [heading("This cannot be shown"), failure(error.message)];
  }
}

async function show() {
  const isFirst = !visit;
  visit?.abort();
  visit = new AbortController();
  const { signal } = visit;
  main.ariaBusy = "true";
  const elements = await content(signal);
  if (signal.aborted) return;

  if (!refill(main, elements) && !isFirst) main.focus({ preventScroll: true });
  main.querySelector("[autofocus]")?.focus();
  main.ariaBusy = "false";
  forget.hidden = !token();
  document.title = `${main.querySelector("h1").textContent} · forecastd`;
  const section = location.hash.match(/^#\/\w*/)?.[0] ?? "#/";
  for (const link of document.querySelectorAll(".top nav a")) link.ariaCurrent = link.hash === section ? "page" : null;
}

forget.addEventListener("click", () => {
  forgetToken();
  refresh();
});
addEventListener("hashchange", show);
show();
