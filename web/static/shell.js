// What surrounds every view: the navigation, the theme, and who is signed in.

import { element, find, update } from "./lib/dom.js";
import { action } from "./lib/forms.js";
import { isLive } from "./lib/live.js";
import { linkTo } from "./lib/route.js";
import { caller, signOut } from "./lib/session.js";
import { hint } from "./lib/widgets.js";
import { repaintPlots } from "./plot/canvas.js";

/** @type {Record<string, { title: string, icon: string, load: () => Promise<{ render: View }> }>} The first is the default. */
export const VIEWS = {
  overview: { title: "Overview", icon: "M2 2h5v7H2zM10 2h4v3h-4zM10 8h4v6h-4zM2 12h5v2H2z", load: () => import("./views/overview.js") },
  network: { title: "Network", icon: "M6 2h4v3H6zM2 11h4v3H2zM10 11h4v3h-4zM8 5v3M4 11V8h8v3", load: () => import("./views/network.js") },
  nodes: { title: "Nodes", icon: "M2 2h12v5H2zM2 9h12v5H2zM4.5 4.5h1M4.5 11.5h1", load: () => import("./views/nodes.js") },
  place: { title: "Place", icon: "M8 3a5 5 0 1 0 0 10A5 5 0 0 0 8 3M8 1v4M8 11v4M1 8h4M11 8h4", load: () => import("./views/place.js") },
  jobs: { title: "Jobs", icon: "M2 3l4 2.5L2 8zM9 4h5M9 8h5M2 12h12", load: () => import("./views/jobs.js") },
  transfers: { title: "Transfers", icon: "M2 5h11M10 2l3 3-3 3M14 11H3M6 8l-3 3 3 3", load: () => import("./views/transfers.js") },
  simulations: { title: "Simulations", icon: "M2 2v12h12M5 10l3-4 2 2 4-5", load: () => import("./views/simulations.js") },
  api: { title: "API", icon: "M5 4 1.5 8 5 12M11 4l3.5 4-3.5 4M9 3 7 13", load: () => import("./views/reference.js") },
};

const THEME_KEY = "huddle.theme";
const THEMES = { "": "System theme", light: "Light", dark: "Dark" };

/** @type {(theme: string) => void} */
function applyTheme(theme) {
  localStorage.setItem(THEME_KEY, theme);
  document.documentElement.style.colorScheme = theme;
  repaintPlots();
}

/** @type {(current: string) => void} */
export function drawShell(current) {
  document.title = `${VIEWS[current].title} · Huddle`;
  update(find("views"), caller && Object.entries(VIEWS).map(([view, { title, icon }], index) =>
    element("a", { href: linkTo(view), "aria-current": view === current && "page", "aria-keyshortcuts": index + 1 },
      element("svg", { viewBox: "0 0 16 16", "aria-hidden": true }, element("path", { d: icon })), title)));
  /** @type {(event: { target: HTMLSelectElement }) => void} */
  const onchange = ({ target }) => applyTheme(target.value);
  update(find("account"), caller && [
    element("p", { class: isLive() ? "status alive" : "status queued" }, isLive() ? "Live" : "Connecting"),
    element("p", {}, caller.name, caller.name !== caller.role && hint(` · ${caller.role}`)),
    element("select", { "aria-label": "Theme", value: localStorage.getItem(THEME_KEY), onchange },
      Object.entries(THEMES).map(([value, text]) => element("option", { value }, text))),
    action("Sign out", signOut),
  ]);
}

applyTheme(localStorage.getItem(THEME_KEY) ?? "");
find("skip").addEventListener("click", () => find("view").focus());
document.addEventListener("keydown", ({ key, target, altKey, ctrlKey, metaKey }) => {
  const view = Object.keys(VIEWS)[Number(key) - 1];
  const isTyping = target instanceof Element && target.matches("input, select");
  if (view && !isTyping && !altKey && !ctrlKey && !metaKey) location.hash = linkTo(view);
});
