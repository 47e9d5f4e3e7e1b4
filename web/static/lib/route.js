// The address holds the view and all that is selected in it: #/view/id?name=value.

/** @typedef {{ view: string, id: string, query: Record<string, string | undefined> }} Route */
/** @typedef {Record<string, string | number | undefined>} Query Empty values are left out. */

/** @returns {Route} */
export function currentRoute() {
  const [, path, search] = /^#?\/?([^?]*)(.*)/.exec(location.hash) ?? [];
  const [view, id = ""] = path.split("/");
  // Unlike decodeURIComponent, this takes a link that was cut short.
  return { view, id: new URLSearchParams(`id=${id}`).get("id") ?? "", query: Object.fromEntries(new URLSearchParams(search)) };
}

/** @type {(query: Query) => string} */
export function queryString(query) {
  const text = String(new URLSearchParams(Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []))));
  return text && `?${text}`;
}

/** @type {(view: string, id?: string, query?: Query) => string} */
export const linkTo = (view, id = "", query = {}) => `#/${view}${id && `/${encodeURIComponent(id)}`}${queryString(query)}`;

/** @type {(changes: Query) => string} The present address, with these changes. */
export function linkWith(changes) {
  const { view, id, query } = currentRoute();
  return linkTo(view, id, { ...query, ...changes });
}
