// Numbers and times, for people.

const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** @param {number} n */
export const whole = (n) => n.toLocaleString("en");

/** @param {number} n */
export const short = (n) => compact.format(n);

/** @param {number} n @param {string} one */
export const plural = (n, one) => `${whole(n)} ${one}${n === 1 ? "" : "s"}`;

/** @param {number} n @param {number} step @param {string[]} units */
function scaled(n, step, units) {
  let unit = 0;
  for (; n >= step && unit < units.length - 1; unit++) n /= step;
  return `${threeDigits.format(n)} ${units[unit]}`;
}

/** @param {number} bytes */
export const size = (bytes) => scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);

/** @param {number} microseconds */
export const latency = (microseconds) => scaled(microseconds, 1000, ["µs", "ms", "s"]);

/** @param {number} seconds */
export function span(seconds) {
  const [unit, length] = [["d", 86_400], ["h", 3600], ["min", 60]].find(([, length]) => seconds >= length) ?? ["s", 1];
  return `${Math.floor(seconds / length)} ${unit}`;
}

/** @param {number} time in Unix milliseconds */
export function relative(time) {
  const seconds = (Date.now() - time) / 1000;
  if (Math.abs(seconds) < 5) return "just now";
  return seconds > 0 ? `${span(seconds)} ago` : `in ${span(-seconds)}`;
}

/** @param {number} time in Unix milliseconds */
export const date = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
