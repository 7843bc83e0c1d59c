// Jobs, with their progress as it happens.
import { address, refresh } from "./address.js";
import { get, send, watch } from "./api.js";
import { curlCard } from "./curl.js";
import { html, refill } from "./dom.js";
import { report } from "./report.js";
import { action, badge, card, facts, heading, hint, link, paragraph, row, stack, table } from "./widgets.js";
import { duration, moment, sentence } from "./words.js";

const MOST_JOBS = 100;

export const isUnderWay = (job) => ["queued", "running"].includes(job?.state);

export function progress(job) {
  if (job.state === "queued") return html("span", { class: "faint" }, "waiting for its turn");
  const parts = [
    Number.isFinite(job.progress) && `${Math.floor(100 * job.progress)}%`,
    Number.isFinite(job.seconds_left) && `about ${duration(Math.ceil(job.seconds_left))} left`,
  ];
  return [
    html("progress", { value: job.progress, "aria-label": `Job ${job.id}` }),
    html("span", {}, parts.filter(Boolean).join(", ")),
  ];
}

const cancelCall = (job) => ({ method: "DELETE", path: ["jobs", job.id], caption: `To cancel job ${job.id}:` });

export const cancelButton = (job, outlet, place) =>
  action("Cancel", outlet, () => send(cancelCall(job)).then(refresh), `cancel-${place}-${job.id}`);

const took = ({ started, ended }) => started && ended && duration((new Date(ended) - new Date(started)) / 1000);
const modelLink = (job) => link(address(["models", job.model]), job.model);

function result(job, outlet) {
  if (isUnderWay(job)) return row(progress(job), cancelButton(job, outlet, "list"));
  if (job.error) return sentence(job.error);
  if (!job.version) return job.report && link(address(["jobs", job.id]), "Its report");
  const version = link(address(["models", job.model, "versions"], { version: job.version }), `Version ${job.version}`);
  return [version, job.promoted ? " took over" : " did not take over", job.reason && `: ${job.reason}`];
}

// Keeps an element filled with `render` of a call's newest reply.
async function live(call, signal, render) {
  const element = stack();
  let shown;
  const show = (reply) => {
    if (JSON.stringify(reply) !== shown) refill(element, render(reply));
    shown = JSON.stringify(reply);
  };
  show(await send(call, signal));
  watch(call, signal, show);
  return element;
}

export async function jobsTab({ model, signal }) {
  const call = get(["jobs"], { model: model?.name, limit: MOST_JOBS });
  const outlet = stack();
  const columns = (jobs) => [
    ["Job", ({ id }) => html("a", { id: `job-${id}`, href: address(["jobs", id]) }, id)],
    !model && ["Model", modelLink],
    ["Type", (job) => job.type],
    ["Cause", (job) => job.trigger],
    ["State", (job) => badge(job.state)],
    ["Created", (job) => html("time", {}, moment(job.created))],
    ["Took", took, "number"],
    jobs.some((job) => job.worker) && ["Worker", (job) => job.worker],
    ["Progress or result", (job) => result(job, outlet)],
  ];
  const render = (jobs) => [
    card(
      null,
      jobs.length ? table(jobs, columns(jobs)) : paragraph("There are no jobs yet. Each training of a model is one."),
      jobs.length === MOST_JOBS && hint(`These are the newest ${MOST_JOBS}.`),
    ),
    curlCard(call, ...jobs.filter(isUnderWay).slice(0, 1).map(cancelCall)),
  ];
  return [outlet, await live(call, signal, render)];
}

export const jobsView = async (route) => [heading("Jobs"), await jobsTab(route)];

export async function jobView({ parts: [, id], signal }) {
  const call = get(["jobs", id]);
  const outlet = stack();
  const render = (job) => [
    card(
      null,
      facts([
        ["Model", modelLink(job)],
        ["Type", job.type],
        ["Cause", job.trigger],
        ["State", badge(job.state)],
        ["Created", moment(job.created)],
        ["Took", took(job)],
        ["Worker", job.worker],
        ["Loss", job.loss],
        ["Budget", job.out_of_time && "used up"],
        ["Memory", job.lightened && "too little for the usual model, so it trained a lighter one"],
      ]),
      !job.report && html("div", {}, result(job, outlet)),
    ),
    job.report && card("Report", report(job.report)),
    curlCard(call, isUnderWay(job) && cancelCall(job)),
  ];
  return [heading(`Job ${id}`), outlet, await live(call, signal, render)];
}
