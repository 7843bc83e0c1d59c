// Numbers, times and names as people read them.

const MISSING = "–";

// Keeps this many significant digits, and every digit before the point.
function rounding(digits) {
  const [whole, short, extreme] = [
    { maximumFractionDigits: 0 },
    { maximumSignificantDigits: digits },
    { maximumSignificantDigits: digits, notation: "scientific" },
  ].map((options) => new Intl.NumberFormat("en", options));
  return (value) => {
    if (!Number.isFinite(value)) return MISSING;
    const size = Math.abs(value);
    if (size === 0) return "0";
    return (size < 1e-4 || size >= 1e15 ? extreme : size >= 10 ** digits ? whole : short).format(value);
  };
}

export const number = rounding(4);
// For the values of a series, which may move only in their later digits.
export const reading = rounding(6);
export const signed = (value) => (value > 0 ? "+" : "") + number(value);
export const percent = (share) => (Number.isFinite(share) ? `${+(100 * share).toFixed(1)}%` : MISSING);
export const count = (amount, one, many = `${one}s`) => `${number(amount)} ${amount === 1 ? one : many}`;
export const sentence = (text) => text && text[0].toUpperCase() + text.slice(1).replace(/\.?$/, ".");

export function duration(seconds) {
  if (seconds < 0.1) return "< 0.1 s";
  if (seconds < 90) return `${seconds < 10 ? +seconds.toFixed(1) : Math.round(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${+(seconds / 3600).toFixed(1)} h`;
}

// A time of the data stays on the dataset's clock, wherever the browser is.
export function dataTime(time) {
  if (typeof time === "number") return `step ${time}`;
  return time
    ?.replace(/(Z|[+-]\d\d:\d\d)$/, "")
    .replace("T00:00:00", "")
    .replace(/T(\d\d:\d\d)(:00$)?/, " $1");
}

const zoneOf = (time) => `UTC${time.match(/[+-]\d\d:\d\d$/)?.[0] ?? ""}`;

// Names the clock too, unless both ends are bare dates.
export function dataSpan(first, last) {
  const [from, to] = [dataTime(first), dataTime(last)];
  if (!`${from}${to}`.includes(":")) return `${from} to ${to}`;
  return `${from}${zoneOf(first) === zoneOf(last) ? "" : ` ${zoneOf(first)}`} to ${to} ${zoneOf(last)}`;
}

// A time of the daemon's own is on the browser's clock.
export const moment = (time) =>
  time && new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

export const seriesName = ({ item, field }) => (item ? `${item} · ${field}` : field);
