// Arithmetic on lists that may be too long to spread into arguments.

/** @type {<T>(items: T[], figure: (item: T) => number) => number} */
export const sum = (items, figure) => items.reduce((total, item) => total + figure(item), 0);

/** @type {<T>(items: T[], figure: (item: T) => number) => number} */
export const most = (items, figure) => items.reduce((high, item) => Math.max(high, figure(item)), -Infinity);

/** @type {<T>(items: T[], figure: (item: T) => number) => number} */
export const least = (items, figure) => -most(items, (item) => -figure(item));

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

/** @type {<T>(items: T[], distance: (item: T) => number) => number} The index of the nearest item, or -1. */
export const nearest = (items, distance) => items.reduce((best, item, index) => (best < 0 || distance(item) < distance(items[best]) ? index : best), -1);

/** @type {(numbers: number[]) => [first: number, last: number][]} */
export function runsOf(numbers) {
  const rising = numbers.toSorted((a, b) => a - b);
  const lasts = rising.filter((number, index) => rising[index + 1] !== number + 1);
  return rising.filter((number, index) => rising[index - 1] !== number - 1).map((first, run) => [first, lasts[run]]);
}

/**
 * Remembers what was derived from an answer for as long as the answer itself is kept.
 * @type {<From extends object, To>(derive: (from: From) => To) => (from: From) => To}
 */
export function remembered(derive) {
  const results = new WeakMap();
  return (from) => {
    if (!results.has(from)) results.set(from, derive(from));
    return results.get(from);
  };
}
