// Shows calls as lines for a POSIX shell. The token is named by its variable, and never written out.
import { callUrl, contentType } from "./api.js";
import { html } from "./dom.js";
import { token } from "./token.js";
import { hint } from "./widgets.js";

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

export const curlLines = (...calls) => html("pre", {}, calls.map(curlLine).join("\n"));

// Each line is copied by itself, so that one which changes something is never pasted along with another.
function copyable(call) {
  const line = curlLines(call);
  // Browsers offer the clipboard only over HTTPS and on loopback. Elsewhere the line is left selected.
  const copy = async () => {
    getSelection().selectAllChildren(line);
    await navigator.clipboard?.writeText(line.textContent);
    button.textContent = navigator.clipboard ? "Copied" : "Selected";
  };
  const button = html("button", { type: "button", class: "small", onclick: copy }, "Copy");
  return [call.caption && hint(call.caption), html("div", { class: "command" }, line, button)];
}

// A call may have a `caption`. One that is null or false is left out.
export const curlCard = (...calls) =>
  html("section", { class: "card curl" }, html("h2", {}, "The same with curl"), calls.filter(Boolean).map(copyable));
