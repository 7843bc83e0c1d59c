// The frame round a model's views: its heading, its training, and its tabs. A tab is a view that also gets `model`.
import { accuracyTab } from "./accuracy.js";
import { address, refresh } from "./address.js";
import { get, send, watch } from "./api.js";
import { curlCard } from "./curl.js";
import { html, refill } from "./dom.js";
import { explanationTab } from "./explanation.js";
import { forecastTab } from "./forecast.js";
import { headlineTab } from "./headline.js";
import { cancelButton, isUnderWay, jobsTab, progress } from "./jobs.js";
import { hasLedger, predictsOutcome, purpose, standing } from "./models.js";
import { outcomeExplanationTab, predictionsTab } from "./outcomes.js";
import { versionsTab } from "./versions.js";
import { action, card, failure, heading, link, paragraph, row, stack } from "./widgets.js";

const SHARED_TABS = [
  { name: "versions", title: "Versions", view: versionsTab },
  { name: "jobs", title: "Jobs", view: jobsTab, needsNoVersion: true },
];
const FORECAST_TABS = [
  { name: "forecast", title: "Forecast", view: forecastTab },
  { name: "accuracy", title: "Live accuracy", view: accuracyTab, suits: hasLedger },
  { name: "explain", title: "Explanation", view: explanationTab },
  { name: "headline", title: "Try a headline", view: headlineTab },
  ...SHARED_TABS,
];
const OUTCOME_TABS = [
  { name: "predictions", title: "Predictions", view: predictionsTab },
  { name: "explain", title: "Explanation", view: outcomeExplanationTab },
  ...SHARED_TABS,
];

// Follows a training, and shows the view anew when it leaves a version, unless that would wipe what is being typed.
function trainingStrip(model, outlet, signal) {
  const strip = stack();
  const show = ({ job }) =>
    refill(
      strip,
      isUnderWay(job) &&
        card(null, row(html("strong", {}, "Training"), progress(job), cancelButton(job, outlet, "strip"))),
      job?.state === "failed" && failure(`The last training failed: ${job.error}`),
    );
  show(model);
  if (isUnderWay(model.job)) {
    watch(get(["models", model.name]), signal, (now) => {
      show(now);
      const hasChanged = now.active_version !== model.active_version || !isUnderWay(now.job);
      if (hasChanged && !document.activeElement.matches("input")) refresh();
    });
  }
  return strip;
}

function tabBar(tabs, current, { model, query: { item, field } }) {
  const tabLink = (tab) =>
    html(
      "a",
      {
        id: `tab-${tab.name}`,
        href: address(["models", model.name, tab.name], { item, field }),
        "aria-current": tab === current && "page",
      },
      tab.title,
    );
  return html("nav", { "aria-label": "Views of this model" }, tabs.map(tabLink));
}

async function tabContent(tab, context) {
  const { model } = context;
  if (model.active_version === null && !tab.needsNoVersion) {
    const outlook = isUnderWay(model.job) ? "It will appear here once it is trained." : "Train it to make one.";
    return [card(null, paragraph(`This model has no version yet. ${outlook}`)), curlCard(get(["models", model.name]))];
  }
  try {
    return await tab.view(context);
  } catch (error) {
    const hasQuery = Object.keys(context.query).length > 0;
    return [
      failure(error.message),
      hasQuery && paragraph(link(address(context.parts), "Show this view with its defaults")),
    ];
  }
}

export async function modelView(route) {
  const [, name, tabName] = route.parts;
  const model = await send(get(["models", name]), route.signal);
  const tabs = (predictsOutcome(model) ? OUTCOME_TABS : FORECAST_TABS).filter((tab) => tab.suits?.(model) ?? true);
  const tab = tabs.find((each) => each.name === tabName) ?? tabs[0];
  const context = { ...route, model };
  const outlet = stack();
  const train = () => send({ method: "POST", path: ["models", name, "train"] }).then(refresh);
  const { dataset } = model.spec;
  const subtitle = [
    `${purpose(model)} · dataset `,
    link(address(["datasets", dataset]), dataset),
    model.active_version && ` · version ${model.active_version} `,
    standing(model),
  ];
  const content = await tabContent(tab, context);
  return [
    heading(name, subtitle, action("Train now", outlet, train, "train")),
    outlet,
    trainingStrip(model, outlet, route.signal),
    tabBar(tabs, tab, context),
    content,
  ];
}
