// Builds elements. A string only ever becomes a text node or an attribute's value, never markup.

const isShown = (part) => part !== null && part !== undefined && part !== false;
const flatten = (children) => children.flat(Infinity).filter(isShown);

export function fill(element, ...children) {
  element.replaceChildren(...flatten(children));
  return element;
}

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (isShown(value)) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

// Children may be nested in arrays; null, undefined and false are left out.
export const html = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Fills anew, and gives the focus back to the control of the same id. False if the focus was lost.
export function refill(element, ...children) {
  const focused = element.contains(document.activeElement) ? document.activeElement : null;
  fill(element, children);
  if (focused?.id) document.getElementById(focused.id)?.focus({ preventScroll: true });
  return element.contains(document.activeElement);
}
