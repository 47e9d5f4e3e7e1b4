// The REST API, drawn from the server's own description of it.

import { read } from "../lib/api.js";
import { element } from "../lib/dom.js";
import { linkTo } from "../lib/route.js";
import { card, code, columns, empty, heading, hint, link, table, tag } from "../lib/widgets.js";

/** @import { Child } from "../lib/dom.js" */

/** @typedef {Operation & { method: string, path: string }} Call */
/** @typedef {{ name: string, schema: Schema, isRequired?: boolean, description?: string }} Field */

/** @type {(schema: Schema) => string | undefined} */
const nameOf = ({ $ref }) => $ref?.split("/").at(-1);

/** @type {(schema: Schema) => Child} */
function typeOf(schema) {
  const name = nameOf(schema);
  if (name) return link(linkTo("api", name), name);
  if (schema.items) return ["list of ", typeOf(schema.items)];
  if (schema.oneOf) return schema.oneOf.map((option, index) => [index > 0 && " or ", typeOf(option)]);
  if (typeof schema.additionalProperties === "object") return ["map of ", typeOf(schema.additionalProperties)];
  return schema.format === "date-time" ? "date" : [schema.type ?? "any"].flat()[0];
}

/** @type {(fields: Field[]) => Child} */
const fieldTable = (fields) => table(fields, ({ name }) => name, [
  { title: "Name", cell: ({ name, isRequired }) => [code(name), isRequired && tag("required")] },
  { title: "Type", cell: ({ schema }) => typeOf(schema) },
  { title: "Meaning", look: "prose", cell: ({ schema, description = schema.description }) => [
    hint(description, schema.default !== undefined && ` Default: ${schema.default}.`), schema.enum?.map(tag),
  ] },
]);

/** @type {(schema: Schema, schemas: Record<string, Schema>) => Child} */
function shapeOf(schema, schemas) {
  const { properties, required } = schemas[nameOf(schema) ?? ""] ?? schema;
  if (!properties) return element("p", {}, typeOf(schema));
  return fieldTable(Object.entries(properties).map(([name, property]) => ({ name, schema: property, isRequired: required?.includes(name) })));
}

/** @type {(call: Call) => Child} */
const signature = ({ method, path }) => [element("span", { class: `method ${method}` }, method.toUpperCase()), code(path)];

/** @type {(call: Call, schemas: Record<string, Schema>) => Child} */
function describe(call, schemas) {
  const { method, path, summary, description, parameters, requestBody, responses, security } = call;
  /** @type {(title: string, body: Payload) => Child} */
  const section = (title, { content = {} }) => [
    element("h3", {}, title, Object.keys(content).map(tag)), Object.values(content).slice(0, 1).map(({ schema }) => schema && shapeOf(schema, schemas)),
  ];
  const example = ["curl", method !== "get" && `-X ${method.toUpperCase()}`, security && '-H "Authorization: Bearer $HUDDLE_TOKEN"',
    location.origin + path, requestBody && "-d @request.json"];
  return card(summary, [signature(call), call["x-role"] && tag(`role: ${call["x-role"]}`)],
    description && element("p", {}, description),
    element("pre", {}, code(example.filter(Boolean).join(" "))),
    parameters && [element("h3", {}, "Parameters"), fieldTable(parameters.map((given) => ({ ...given, isRequired: given.required })))],
    requestBody && section("Request", requestBody),
    Object.entries(responses).map(([status, body]) => status !== "default" && section(`Answer ${status}`, body)));
}

/** @type {View} */
export async function render({ id }) {
  /** @type {OpenAPI} */
  const { paths, components: { schemas } } = await read("/openapi.json");
  const calls = Object.entries(paths).flatMap(([path, methods]) => Object.entries(methods).map(([method, operation]) => ({ ...operation, method, path })));
  const chosen = calls.find(({ operationId }) => operationId === (id || "place"));
  const index = calls.map((call) =>
    element("a", { href: linkTo("api", call.operationId), "aria-current": call === chosen, title: call.summary }, signature(call)));
  const other = Object.hasOwn(schemas, id) ? card(id, false, shapeOf(schemas[id], schemas)) : empty("Choose a route", "Its parameters, request and answer show here.");
  return [
    heading("API", ["All that the dashboard does is a call of this API. Errors are a ", link(linkTo("api", "Problem"), "Problem"), "."], link("/openapi.json", "openapi.json")),
    columns("aside-main", element("nav", { class: "card routes", "aria-label": "Routes" }, index), chosen ? describe(chosen, schemas) : other),
  ];
}
