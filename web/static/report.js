// Draws the data of a report file with the dashboard's plots.

import { find, update } from "./lib/dom.js";
import { currentRoute } from "./lib/route.js";
import { heading } from "./lib/widgets.js";
import { simulationReport } from "./plot/simulation.js";
import { transferReport } from "./plot/transfer.js";

const REPORTS = { simulation: simulationReport, transfer: transferReport };

/** @type {{ kind: keyof typeof REPORTS, data: any }} */
const { kind, data } = JSON.parse(find("data").textContent ?? "");

/** @type {() => void} */
const draw = () => update(find("view"), [heading(document.title, "Made by Huddle"), REPORTS[kind](data, currentRoute().query)]);

window.addEventListener("hashchange", draw);
draw();
