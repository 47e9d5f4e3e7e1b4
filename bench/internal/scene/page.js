/** @type {(fields: Record<string, string> | null) => Promise<number>} The seconds until a view, with its plots, is complete. */
async (fields) => {
  const frame = () => new Promise(requestAnimationFrame);
  const failed = () => document.querySelector("main .notice.error, form .notice");
  const drawn = async () => {
    while (document.querySelector("[aria-busy], huddle-plot canvas:not([height])")) await frame();
    await frame();
    if (!document.querySelector("h1") || failed()) throw new Error(document.querySelector("main").innerText);
    return performance.now() / 1000;
  };
  const loaded = await drawn();
  if (!fields) return loaded;
  const form = document.querySelector("main form");
  for (const [name, value] of Object.entries(fields)) {
    const input = form.elements[name];
    if (input.type !== "file") {
      input[input.type === "checkbox" ? "checked" : "value"] = value;
      continue;
    }
    const chosen = new DataTransfer();
    chosen.items.add(new File([value], name));
    input.files = chosen.files;
  }
  const [before, sent] = [location.hash, performance.now() / 1000];
  form.requestSubmit();
  while (location.hash === before && !failed()) await frame();
  await frame();
  return (await drawn()) - sent;
}
