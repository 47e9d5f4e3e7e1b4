// Views, errors, callers, and what the dashboard reads of the OpenAPI document.

type View = (route: import("../static/lib/route.js").Route) => Promise<import("../static/lib/dom.js").Child>;

interface Problem {
  status: number;
  detail: string;
  errors?: { pointer: string; detail: string }[];
  refusal?: { never: boolean };
}

interface Caller {
  name: string;
  role: "read" | "submit" | "admin";
}

interface OpenAPI {
  paths: Record<string, Record<string, Operation>>;
  components: { schemas: Record<string, Schema> };
}

interface Operation {
  operationId: string;
  summary: string;
  description?: string;
  parameters?: { name: string; required?: boolean; description?: string; schema: Schema }[];
  requestBody?: Payload;
  responses: Record<string, Payload>;
  security?: unknown[];
  "x-role"?: string;
}

interface Payload {
  content?: Record<string, { schema?: Schema }>;
}

interface Schema {
  $ref?: string;
  type?: string | string[];
  format?: string;
  description?: string;
  default?: unknown;
  enum?: string[];
  items?: Schema;
  oneOf?: Schema[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  required?: string[];
}
