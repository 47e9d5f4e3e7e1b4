// Forms and buttons that call the server, and show its refusal.

import { ApiError } from "./api.js";
import { element, find, update } from "./dom.js";
import { outdate } from "./live.js";
import { hint, notice } from "./widgets.js";

/** @import { Child, Description, Props } from "./dom.js" */

const MAX_FILE_MIB = 200;
const TOAST_MS = 8000;

let toastTimer = 0;

/** @type {(label: string, name: string, props?: Props) => Description} The name is the request's own for the field. */
export const field = (label, name, { wide, ...props } = {}) =>
  element("label", { class: wide && "wide" }, element("span", {}, label), element("input", { name, autocomplete: "off", spellcheck: "false", ...props }));

/** @type {(label: string, name: string, props?: Props) => Description} */
export const countField = (label, name, props) => field(label, name, { type: "number", min: 1, ...props });

/** @type {(label: string, name: string, options: Record<string, string>, props?: Props) => Description} */
export const menu = (label, name, options, props) =>
  element("label", {}, element("span", {}, label), element("select", { name, ...props },
    Object.entries(options).map(([value, text]) => element("option", { key: value, value }, text))));

/** @type {(label: string, name: string, props?: Props) => Description} */
export const checkbox = (label, name, props) => element("label", { class: "check" }, element("input", { type: "checkbox", name, ...props }), label);

/** @type {(target: HTMLFormElement) => Record<string, any>} The fields that are filled in, each as its type. */
function valuesOf({ elements }) {
  const inputs = /** @type {HTMLInputElement[]} */ ([...elements]).filter(({ name }) => name);
  return Object.fromEntries(inputs.map((input) => {
    const typed = { number: input.valueAsNumber, checkbox: input.checked, file: input.files?.[0] };
    return [input.name, input.type in typed ? Reflect.get(typed, input.type) : input.value.trim()];
  }).filter(([, value]) => value));
}

/** @type {(error: unknown) => Description} */
export function describeError(error) {
  const { message } = /** @type {Error} */ (error);
  const refusal = error instanceof ApiError && error.problem.refusal;
  if (refusal) return notice("warning", refusal.never ? "Does not fit this cluster:" : "Does not fit now:", message);
  return notice("error", "Not done:", message);
}

/** @type {(target: HTMLFormElement, submit: (values: Record<string, any>) => unknown) => Promise<void>} */
async function submitOnce(target, submit) {
  if (target.ariaBusy) return;
  const problems = /** @type {Element} */ (target.querySelector("[role=alert]"));
  target.ariaBusy = "true";
  target.querySelector("[aria-invalid]")?.removeAttribute("aria-invalid");
  update(problems, []);
  try {
    await submit(valuesOf(target));
  } catch (error) {
    const wrong = error instanceof ApiError ? error.problem.errors?.[0] : undefined;
    const input = wrong && target.elements.namedItem(wrong.pointer.split("/")[1]);
    if (!wrong || !(input instanceof HTMLInputElement)) return update(problems, describeError(error));
    input.ariaInvalid = "true";
    input.focus();
    update(problems, notice("error", `${input.labels?.[0].textContent}:`, wrong.detail));
  } finally {
    target.ariaBusy = null;
  }
}

/** @type {(button: string, remark: Child, submit: (values: Record<string, any>) => unknown, ...fields: Child[]) => Description} */
export function form(button, remark, submit, ...fields) {
  /** @type {(event: SubmitEvent) => void} */
  const onsubmit = (event) => {
    event.preventDefault();
    submitOnce(/** @type {HTMLFormElement} */ (event.target), submit);
  };
  return element("form", { onsubmit },
    element("div", { class: "fields" }, fields),
    element("div", { role: "alert" }),
    element("footer", {}, hint(remark), element("button", { class: "primary" }, button)));
}

/** @type {(message: Description) => void} */
export function toast(message) {
  update(find("toast"), message);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => update(find("toast"), []), TOAST_MS);
}

/** @type {(label: string, act: () => Promise<unknown>, question?: string) => Description} What cannot be undone has a question. */
export function action(label, act, question) {
  const onclick = () => (!question || confirm(question)) && act().then(() => outdate(), (error) => toast(describeError(error)));
  return element("button", { type: "button", onclick }, label);
}

/** @type {(blob: Blob, method: "readAsText" | "readAsDataURL") => Promise<string>} A FileReader heeds a byte order mark, which Blob.text does not. */
const readBlob = (blob, method) => new Promise((resolve, reject) => {
  const reader = Object.assign(new FileReader(), { onload: () => resolve(String(reader.result)), onerror: reject });
  reader[method](blob);
});

/** @type {(file: File, read: () => Promise<string>) => Promise<string>} */
async function readUpload(file, read) {
  if (file.size > MAX_FILE_MIB * 2 ** 20) throw new Error(`${file.name} is over ${MAX_FILE_MIB} MiB: give it to the huddle command instead.`);
  const text = await read().catch(() => {
    throw new Error(`${file.name} could not be read: choose it again.`);
  });
  // The server would take empty text for a field that was left out.
  if (text === "") throw new Error(`${file.name} is empty.`);
  return text;
}

/** @type {(file: File) => Promise<string>} */
export const readText = (file) => readUpload(file, async () =>
  readBlob(file.name.endsWith(".gz") ? await new Response(file.stream().pipeThrough(new DecompressionStream("gzip"))).blob() : file, "readAsText"));

/** @type {(file: File) => Promise<string>} For a file that may be an archive. */
export const readBase64 = (file) => readUpload(file, async () => (await readBlob(file, "readAsDataURL")).split(",")[1] ?? "");

/** @type {(name: string, text: string) => void} */
export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text]));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}
