// Shows calls as lines for a POSIX shell. The token is named by its variable, and never written out.
import { callUrl, contentType } from "./api.js";
import { html } from "./dom.js";
import { token } from "./token.js";
import { row } from "./widgets.js";

const quote = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

function curlLine(call) {
  const words = ["curl"];
  if (call.method !== (call.file || call.json ? "POST" : "GET")) words.push("-X", call.method);
  if (token()) words.push("-H", '"Authorization: Bearer $FORECASTD_TOKEN"');
  if (call.charset) words.push("-H", quote(`Content-Type: ${contentType(call)}`));
  if (call.file) words.push("--data-binary", quote(`@${call.file.name}`));
  words.push(quote(callUrl(call)));
  if (call.json) words.push("-d", quote(JSON.stringify(call.json)));
  return words.join(" ");
}

export const curlLines = (...calls) => html("pre", {}, calls.filter(Boolean).map(curlLine).join("\n"));

export function curlCard(...calls) {
  const lines = curlLines(...calls);
  // Browsers offer the clipboard only over HTTPS and on loopback. Elsewhere the lines are left selected.
  const copy = async () => {
    getSelection().selectAllChildren(lines);
    await navigator.clipboard?.writeText(lines.textContent);
    button.textContent = navigator.clipboard ? "Copied" : "Selected";
  };
  const button = html("button", { type: "button", class: "small", onclick: copy }, "Copy");
  return html("section", { class: "card curl" }, row(html("h2", {}, "The same with curl"), button), lines);
}
