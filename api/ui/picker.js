// A box that finds one of many thousands of choices by any words of its name.
import { fill, html } from "./dom.js";
import { number } from "./words.js";

const MOST_SHOWN = 50;

// `source` is an array of choices, or an asynchronous iterator over batches of them.
// `fromText`, if given, makes a choice of a name that is not listed.
export function picker({ label, current, source, nameOf, choose, fromText }) {
  const id = `pick-${label.toLowerCase()}`;
  const entryOf = (choice) => ({ choice, name: nameOf(choice), lowered: nameOf(choice).toLowerCase() });
  let isComplete = Array.isArray(source);
  const choices = isComplete ? source.map(entryOf) : [];
  let [shown, active, words, status] = [[], 0, [], ""];

  const matching = () => choices.filter(({ lowered }) => words.every((word) => lowered.includes(word)));

  function list() {
    const matches = matching();
    const exact = matches.find(({ name }) => name === box.value);
    const typed = fromText && words.length && !exact ? [{ name: box.value, choice: fromText(box.value) }] : [];
    shown = [...new Set([...(exact && words.length ? [exact] : []), ...matches.slice(0, MOST_SHOWN), ...typed])];
    active = Math.max(0, Math.min(active, shown.length - 1));
    const rest = matches.length - MOST_SHOWN;
    const more = `${isComplete ? "" : "At least "}${number(rest)} more: type to narrow them`;
    const note = status || (rest > 0 ? more : !shown.length && "Nothing matches");
    const option = (entry, i) =>
      html(
        "li",
        { id: `${id}-${i}`, role: "option", "aria-selected": `${i === active}`, onclick: () => take(entry) },
        entry.name,
      );
    fill(options, shown.map(option), note && html("li", { class: "faint", role: "presentation" }, note));
    box.setAttribute("aria-activedescendant", shown.length ? `${id}-${active}` : "");
  }

  // A batch may cost the daemon a forecast of each series in it, so none is asked for that the list does not need.
  async function gather() {
    if (status) return;
    status = "Loading…";
    try {
      while (!isComplete && !options.hidden && matching().length <= MOST_SHOWN) {
        list();
        const { done, value: batch = [] } = await source.next();
        isComplete = done;
        choices.push(...batch.map(entryOf));
      }
      status = "";
    } catch (error) {
      status = error.message;
    }
    list();
  }

  function open() {
    options.hidden = false;
    box.ariaExpanded = "true";
    gather();
    list();
  }

  function close() {
    options.hidden = true;
    box.ariaExpanded = "false";
    box.removeAttribute("aria-activedescendant");
    [box.value, words, active] = [current, [], 0];
  }

  function take(entry) {
    current = entry.name;
    close();
    choose(entry.choice);
  }

  function onkeydown(event) {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") close();
    if (event.key === "Enter" && !options.hidden && shown[active]) take(shown[active]);
    if (!move) return;
    event.preventDefault();
    if (!options.hidden) active += move;
    open();
    options.children[active]?.scrollIntoView({ block: "nearest" });
  }

  function oninput() {
    [words, active] = [box.value.toLowerCase().split(/\s+/).filter(Boolean), 0];
    open();
  }

  const box = html("input", {
    id,
    value: current,
    role: "combobox",
    autocomplete: "off",
    spellcheck: "false",
    "aria-autocomplete": "list",
    "aria-expanded": "false",
    "aria-controls": `${id}-options`,
    onkeydown,
    oninput,
    onclick: open,
    onblur: close,
    onfocus: () => box.select(),
  });
  // A press on the list must not take the focus from the box, which would close it.
  const options = html("ul", {
    id: `${id}-options`,
    role: "listbox",
    "aria-label": label,
    hidden: true,
    tabindex: -1,
    onmousedown: (event) => event.preventDefault(),
  });
  return html(
    "div",
    { class: "field grow picker" },
    html("label", { for: id }, `${label} (type to search)`),
    box,
    options,
  );
}
