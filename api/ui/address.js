// The page's own URLs, which lie in the fragment: #/models/sales/forecast?item=north.

// Leaves out null and undefined, but not "", which is the name of an item.
export function queryText(query = {}) {
  const text = new URLSearchParams(Object.entries(query).filter(([, value]) => value !== null && value !== undefined));
  return text.size ? `?${text.toString().replaceAll("%2C", ",").replaceAll("%3A", ":")}` : "";
}

export const address = (parts, query) => `#/${parts.map(encodeURIComponent).join("/")}${queryText(query)}`;

export function here() {
  const [, path, query] = location.hash.match(/^#?\/?([^?]*)(.*)$/);
  return {
    parts: path.split("/").filter(Boolean).map(decodeURIComponent),
    query: Object.fromEntries(new URLSearchParams(query)),
  };
}

export const refresh = () => dispatchEvent(new Event("hashchange"));

export function go(target) {
  const before = location.href;
  location.hash = target;
  if (location.href === before) refresh();
}

// This view's address with some of its query changed.
export const amended = (changes) => address(here().parts, { ...here().query, ...changes });
export const amend = (changes) => go(amended(changes));
