// Figures as people read them, in the units that the command line uses.

import { runsOf } from "./numbers.js";

const SIZE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
const KIBI = 1024;
/** @type {[seconds: number, name: string, usedFrom: number][]} */
const TIME_UNITS = [[86400, "d", 2], [3600, "h", 2], [60, "min", 2], [1, "s", 1], [1e-3, "ms", 1], [1e-6, "µs", 0]];

const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const grouped = new Intl.NumberFormat("en");

export const NOTHING = "–";

/** @type {(value: number) => string} */
export const rounded = (value) => threeDigits.format(value);

/** @type {(value: number) => string} */
export const whole = (value) => grouped.format(value);

/** @type {(share: number) => string} */
export const percent = (share) => `${Math.round(share * 100)} %`;

/** @type {(amount: number, noun: string) => string} */
export const count = (amount, noun) => `${whole(amount)} ${noun}${amount === 1 ? "" : "s"}`;

/** @type {(mbps: number) => string} */
export const bandwidth = (mbps) => (mbps >= 1000 ? `${rounded(mbps / 1000)} Gbit/s` : `${rounded(mbps)} Mbit/s`);

/** @type {(seconds: number) => [seconds: number, name: string]} The unit that suits a time. */
export function timeUnit(seconds) {
  const [length, name] = TIME_UNITS.find(([unit, , usedFrom]) => seconds !== 0 && Math.abs(seconds) >= unit * usedFrom) ?? [1, "s"];
  return [length, name];
}

/** @type {(seconds: number) => string} */
export function duration(seconds) {
  const [length, name] = timeUnit(seconds);
  return `${rounded(seconds / length)} ${name}`;
}

/** @type {(microseconds: number) => string} */
export const latency = (microseconds) => duration(microseconds / 1e6);

/** @type {(exact: string) => number} Reads one of the API's sizes, such as "24102MiB". */
export const bytesOf = (exact) => parseInt(exact, 10) * KIBI ** Math.max(0, SIZE_UNITS.indexOf(exact.replace(/^-?\d+/, "")));

/** @type {(bytes: number) => [bytes: number, name: string]} The unit that suits a size. */
export function sizeUnit(bytes) {
  const power = Math.max(0, SIZE_UNITS.findLastIndex((_, index) => bytes >= KIBI ** index));
  return [KIBI ** power, SIZE_UNITS[power]];
}

/** @type {(bytes: number) => string} */
export function size(bytes) {
  const [length, name] = sizeUnit(bytes);
  return `${rounded(bytes / length)} ${name}`;
}

/** @type {(at: string | number) => string} The time of day, with the date unless it is today's. */
export function moment(at) {
  const date = new Date(at);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, isToday ? { timeStyle: "medium" } : { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });
}

/** @type {(from: string, to?: string) => string} The time between two dates, or since one. */
export function elapsed(from, to) {
  const seconds = Math.max(0, (to ? Date.parse(to) : Date.now()) - Date.parse(from)) / 1000;
  return duration(to ? seconds : Math.round(seconds));
}

/** @type {(numbers: number[]) => string} Such as "0–3, 8". */
export const ranges = (numbers) => runsOf(numbers).map(([first, last]) => (first === last ? first : `${first}–${last}`)).join(", ");

/** @type {(a: string, b: string) => number} Puts n2 before n10. */
export const byName = new Intl.Collator("en", { numeric: true }).compare;
