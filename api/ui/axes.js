// Where a chart's ticks go, and what they say. A time's position is its step, or its instant in milliseconds.

const [SECOND, MINUTE, HOUR, DAY] = [1e3, 6e4, 36e5, 864e5];
const MONTH = 30.44 * DAY;
const FIRST_MONDAY = 4 * DAY;
const LENGTHS = [
  ...[1, 5, 15, 30].map((n) => n * SECOND),
  ...[1, 2, 5, 15, 30].map((n) => n * MINUTE),
  ...[1, 3, 6, 12].map((n) => n * HOUR),
  ...[1, 2, 7, 14].map((n) => n * DAY),
];
const MONTH_NAMES = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

export const position = (time) => (typeof time === "number" ? time : Date.parse(time));

// How far the clock that a time is written on is ahead of UTC.
export const clockOffset = (time) => Date.parse(time.replace(/[+-]\d\d:\d\d$/, "Z")) - Date.parse(time);

function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= least);
}

function multiples(step, low, high) {
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step || 0);
}

// With as many digits as tell the ticks apart.
export function valueTicks(low, high, most, style) {
  const step = roundStep((high - low) / most);
  const size = Math.max(-low, high);
  const notation = size >= 1e15 || size < 1e-4 ? "scientific" : size >= 1e5 ? "compact" : "standard";
  const digits = new Intl.NumberFormat("en", { notation, style, maximumSignificantDigits: 12 });
  return multiples(step, low, high).map((at) => ({ at, label: digits.format(at) }));
}

export const stepTicks = (low, high, most) =>
  multiples(roundStep(Math.max(1, (high - low) / most)), low, high).map((at) => ({ at, label: `${at}` }));

function monthTicks(low, high, least) {
  const step = [1, 2, 3, 6].find((months) => months >= least) ?? 12 * roundStep(Math.max(1, least / 12));
  const index = (at) => 12 * new Date(at).getUTCFullYear() + new Date(at).getUTCMonth();
  return multiples(step, index(low), index(high)).map((months) => {
    const [year, month] = [Math.floor(months / 12), months % 12];
    return {
      at: new Date(0).setUTCFullYear(year, month),
      label: step < 12 ? `${MONTH_NAMES[month]} ${year}` : `${year}`,
    };
  });
}

function clockTicks(low, high, step) {
  return multiples(step, low - FIRST_MONDAY, high - FIRST_MONDAY).map((since) => {
    const date = new Date(since + FIRST_MONDAY);
    const day = `${date.getUTCDate()} ${MONTH_NAMES[date.getUTCMonth()]}`;
    return { at: +date, label: since % DAY ? date.toISOString().slice(11, step < MINUTE ? 19 : 16) : day };
  });
}

// Ticks fall on round times of the dataset's clock, whose offset near a position is `offsetAt` it.
export function timeTicks(low, high, most, offsetAt) {
  const least = (high - low) / most;
  const step = LENGTHS.find((length) => length >= least);
  const [from, to] = [low + offsetAt(low), high + offsetAt(high)];
  return (step ? clockTicks(from, to, step) : monthTicks(from, to, least / MONTH))
    .map(({ at, label }) => ({ at: at - offsetAt(at - offsetAt(at)), label }))
    .filter(({ at }) => at >= low && at <= high);
}
