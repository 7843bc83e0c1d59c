// Calls the daemon. A call is a plain object, so that the one that is sent is also the one shown as curl:
// { method, path: ["models", name], query, json, file, charset }.
import { queryText } from "./address.js";
import { token } from "./token.js";

export class Refusal extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

export const get = (path, query) => ({ method: "GET", path, query });

// Relative to the page, which a proxy may serve under a prefix.
export const callUrl = ({ path, query }) =>
  new URL(`v1/${path.map(encodeURIComponent).join("/")}${queryText(query)}`, document.baseURI).href;

export const contentType = ({ charset }) => charset && `text/csv; charset=${charset}`;

async function respond(call, signal) {
  const headers = new Headers();
  if (token()) headers.set("Authorization", `Bearer ${token()}`);
  if (call.charset) headers.set("Content-Type", contentType(call));
  const body = call.file ?? JSON.stringify(call.json);
  const response = await fetch(callUrl(call), { method: call.method, headers, body, signal }).catch((error) => {
    if (signal?.aborted) throw error;
    throw new Error(`The daemon did not answer${call.file ? ", or the file has changed: choose it again" : ""}.`);
  });
  if (response.ok) return response;
  const isProblem = response.headers.get("Content-Type") === "application/problem+json";
  throw new Refusal(response.status, isProblem ? (await response.json()).detail : `HTTP status ${response.status}`);
}

export const send = async (call, signal) => (await respond(call, signal)).json();

// The reply, and the call for the page after it if there is one.
export async function sendPaged(call, signal) {
  const response = await respond(call, signal);
  const query = response.headers.get("Link")?.match(/\?([^>]*)>/)[1];
  const next = query && { ...call, query: Object.fromEntries(new URLSearchParams(query)) };
  return { reply: await response.json(), next };
}

export async function* pages(call, signal) {
  while (call) {
    const { reply, next } = await sendPaged(call, signal);
    yield reply;
    call = next;
  }
}

export async function sendAll(call, signal) {
  const all = [];
  for await (const page of pages(call, signal)) all.push(...page);
  return all;
}

// Repeats a call each second until the view is left or `take` returns false. A daemon that restarts is waited for.
export async function watch(call, signal, take) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, 1000));
    if (signal.aborted) return;
    if (document.hidden) continue;
    const reply = await send(call, signal).catch((error) => error);
    if (reply instanceof Refusal && reply.status < 500) return;
    if (!(reply instanceof Error) && take(reply) === false) return;
  }
}
