// Figures as people read them, in the units that the command line uses.

const SIZE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];
const KIBI = 1024;
const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

/** @type {(value: number) => string} */
export const whole = (value) => value.toLocaleString("en");

/** @type {(amount: number, noun: string) => string} */
export const count = (amount, noun) => `${whole(amount)} ${noun}${amount === 1 ? "" : "s"}`;

/** @type {(mbps: number) => string} */
export const bandwidth = (mbps) => (mbps >= 1000 ? `${threeDigits.format(mbps / 1000)} Gbit/s` : `${threeDigits.format(mbps)} Mbit/s`);

/**
 * @param {number} seconds
 * @returns {string}
 */
export function duration(seconds) {
  if (seconds >= 1) return `${threeDigits.format(seconds)} s`;
  if (seconds >= 1e-3) return `${threeDigits.format(seconds * 1e3)} ms`;
  return `${threeDigits.format(seconds * 1e6)} µs`;
}

/**
 * Rounds one of the API's exact sizes, such as "24102MiB".
 * @param {string} exact
 * @returns {string}
 */
export function size(exact) {
  let amount = parseInt(exact, 10);
  let unit = SIZE_UNITS.indexOf(exact.replace(/^-?\d+/, ""));
  for (; amount >= KIBI && unit < SIZE_UNITS.length - 1; unit++) amount /= KIBI;
  return `${threeDigits.format(amount)} ${SIZE_UNITS[unit]}`;
}

/**
 * The time of day, with the date unless it is today's.
 * @param {Date} at
 * @returns {string}
 */
export function moment(at) {
  const isToday = at.toDateString() === new Date().toDateString();
  return at.toLocaleString(undefined, isToday ? { timeStyle: "medium" } : { dateStyle: "short", timeStyle: "short" });
}

/**
 * Writes rising numbers as "0–3, 8".
 * @param {number[]} numbers
 * @returns {string}
 */
export function ranges(numbers) {
  const firsts = numbers.filter((number, index) => numbers[index - 1] !== number - 1);
  const lasts = numbers.filter((number, index) => numbers[index + 1] !== number + 1);
  return firsts.map((first, index) => (first === lasts[index] ? first : `${first}–${lasts[index]}`)).join(", ");
}
