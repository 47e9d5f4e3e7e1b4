// The element that every plot is drawn in: a canvas with a tooltip that follows the pointer or the arrow keys.

import { element, update } from "../lib/dom.js";
import { clamp } from "../lib/numbers.js";
import { FONT_SIZE, forgetColours, GAP } from "./paint.js";

/** @import { Child, Description } from "../lib/dom.js" */
/** @import { Pen } from "./paint.js" */

/** @typedef {{ row: number, column: number }} Spot */
/** @typedef {{ subject: string, figure: string, remarks?: string[], href?: string }} Caption */
/** @typedef {{ x: number, y: number, width: number, height: number }} Box */

/**
 * @typedef {object} Marks What was drawn, as rows of things to point at.
 * @property {number} rows
 * @property {(row: number) => number} columns
 * @property {(x: number, y: number) => Spot} locate May lie outside the marks.
 * @property {(spot: Spot) => Box & Caption} inspect
 */

/** @typedef {(pen: Pen, width: number, setHeight: (height: number) => void) => Marks} Scene It sets the height before it paints. */

/** @type {Record<string, Spot | undefined>} */
const ARROWS = {
  ArrowUp: { row: -1, column: 0 },
  ArrowDown: { row: 1, column: 0 },
  ArrowLeft: { row: 0, column: -1 },
  ArrowRight: { row: 0, column: 1 },
};
const SHIFT_STRIDE = 10;
const TAG = "huddle-plot";

class Plot extends HTMLElement {
  #canvas = document.createElement("canvas");
  #cursor = Object.assign(document.createElement("div"), { className: "cursor", hidden: true });
  #tooltip = Object.assign(document.createElement("div"), { className: "tooltip", role: "status" });
  #resizes = new ResizeObserver(() => this.clientWidth === this.#width || this.draw());
  #width = 0;
  /** @type {Scene | undefined} */
  #scene;
  /** @type {Marks | undefined} */
  #marks;
  /** @type {Spot | undefined} */
  #spot;

  constructor() {
    super();
    /** @type {(event: PointerEvent) => void} */
    const followPointer = ({ offsetX, offsetY }) => this.#pointAt(this.#marks?.locate(offsetX, offsetY));
    this.addEventListener("pointermove", followPointer);
    this.addEventListener("pointerdown", followPointer);
    // A finger leaves as soon as it has tapped.
    this.addEventListener("pointerleave", ({ pointerType }) => pointerType === "touch" || this.#pointAt(undefined));
    this.addEventListener("blur", () => this.#pointAt(undefined));
    this.addEventListener("click", () => this.#open());
    this.addEventListener("keydown", (event) => this.#followKey(event));
  }

  connectedCallback() {
    this.replaceChildren(this.#canvas, this.#cursor, this.#tooltip);
    this.#resizes.observe(this);
  }

  disconnectedCallback() {
    this.#resizes.disconnect();
  }

  /** @param {Scene} scene */
  set scene(scene) {
    this.#scene = scene;
    // By then the rest of the page is updated too, and is laid out once.
    if (this.#width > 0) queueMicrotask(() => this.draw());
  }

  draw() {
    this.#width = this.clientWidth;
    if (this.#width === 0) return;
    const pen = /** @type {Pen} */ (this.#canvas.getContext("2d"));
    const font = (pen.font = `${FONT_SIZE}px ${getComputedStyle(this).fontFamily}`);
    this.#marks = this.#scene?.(pen, this.#width, (height) => {
      Object.assign(this.#canvas, { width: Math.round(this.#width * devicePixelRatio), height: Math.round(height * devicePixelRatio) });
      Object.assign(pen, { font, textBaseline: "middle" }).scale(devicePixelRatio, devicePixelRatio);
    });
    this.#pointAt(this.#spot);
  }

  /** @param {Spot | undefined} spot */
  #pointAt(spot) {
    const marks = this.#marks;
    const isMark = marks && spot && spot.row >= 0 && spot.row < marks.rows && spot.column >= 0 && spot.column < marks.columns(spot.row);
    this.#spot = spot;
    this.#cursor.hidden = !isMark;
    if (!isMark) return update(this.#tooltip, []);
    const { x, y, width, height, subject, figure, remarks = [], href } = marks.inspect(spot);
    this.style.cursor = href ? "pointer" : "";
    update(this.#tooltip, [element("span", {}, subject), element("strong", {}, figure), remarks.map((text) => element("small", {}, text))]);
    Object.assign(this.#cursor.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
    const { offsetWidth, offsetHeight } = this.#tooltip;
    this.#tooltip.style.left = `${clamp(x + (width - offsetWidth) / 2, 0, this.#width - offsetWidth)}px`;
    this.#tooltip.style.top = `${y < this.clientHeight / 2 ? y + height + GAP : y - offsetHeight - GAP}px`;
  }

  #open() {
    const href = this.#spot && !this.#cursor.hidden && this.#marks?.inspect(this.#spot).href;
    if (href) location.hash = href;
  }

  /** @param {KeyboardEvent} event */
  #followKey(event) {
    if (event.key === "Escape") return this.#pointAt(undefined);
    if (event.key === "Enter") return this.#open();
    const step = ARROWS[event.key];
    if (!step || !this.#marks?.rows || event.altKey) return;
    event.preventDefault();
    const stride = event.shiftKey ? SHIFT_STRIDE : 1;
    const row = clamp(this.#spot ? this.#spot.row + step.row * stride : 0, 0, this.#marks.rows - 1);
    this.#pointAt({ row, column: clamp(this.#spot ? this.#spot.column + step.column * stride : 0, 0, this.#marks.columns(row) - 1) });
  }
}

customElements.define(TAG, Plot);

/** @returns {void} */
export function repaintPlots() {
  forgetColours();
  for (const drawn of document.querySelectorAll(TAG)) /** @type {Plot} */ (drawn).draw();
}

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaintPlots);

/** @type {(label: string, scene: Scene) => Description} */
export const plot = (label, scene) =>
  element(TAG, { scene, tabindex: 0, role: "application", "aria-label": `${label}. The arrow keys read out its figures.` });

/** @type {(look: string, style?: string) => Description} */
export const swatch = (look, style) => element("span", { class: `swatch ${look}`, style });

/** @type {(...entries: Child[]) => Description} */
export const legend = (...entries) => element("ul", { class: "legend" }, entries.map((entry) => entry && element("li", {}, entry)));
