// The API reference, drawn from the OpenAPI document.

import { address, get } from "../shared/api.js";
import { badge, byId, fill, h } from "../shared/dom.js";
import { capital } from "../shared/format.js";
import { prose, Schemas } from "./schema.js";

const JSON_TYPE = "application/json";
const TONES = { get: "plain", delete: "bad" };

const code = (text) => h("pre", text);

function curl(schemas, { method, path, security, requestBody }) {
  const url =
    address("") + path.slice(1).replace(/\{(\w+)[^}]*\}/g, (_, name) => `$${name.toUpperCase()}`);
  const json = requestBody?.content[JSON_TYPE];
  const lines = [`curl -X ${method.toUpperCase()} "${url}"`];
  if (security) lines.push('-H "Authorization: Bearer $ULAM_TOKEN"');
  if (json) lines.push(`--json '${JSON.stringify(schemas.example(json.schema, true))}'`);
  else if (requestBody) lines.push("-F file=@FILE");
  return lines.join(" \\\n  ");
}

function reply(schemas, [status, { description, content = {} }]) {
  const succeeds = status < "300";
  const schema = succeeds && content[JSON_TYPE]?.schema;
  const types = succeeds && h("span.hint", Object.keys(content).join(", "));
  return h(
    "div",
    h("p", badge(status, succeeds ? "good" : "plain"), " ", prose(description), " ", types),
    schema ? schemas.fields(schema) : null,
  );
}

function body(schemas, operation) {
  const { description, parameters = [], requestBody, responses } = operation;
  const [type, content] = Object.entries(requestBody?.content ?? {})[0] ?? [];
  const parameter = (one) =>
    schemas.line(
      `${one.name} (${one.in})`,
      { description: one.description, ...one.schema },
      one.required,
    );
  const replies = (wanted) =>
    Object.entries(responses)
      .filter(([status]) => wanted(status))
      .map((one) => reply(schemas, one));
  const failures = replies((status) => status >= "400");
  const sample = Object.values(responses)[0].content?.[JSON_TYPE]?.schema;
  return h(
    "div.operation",
    h(
      "div.stack",
      description && h("p", prose(description)),
      parameters.length > 0 &&
        h("div", h("h3", "Parameters"), h("ul.schema", parameters.map(parameter))),
      content && h("div", h("h3", "Body ", h("span.hint", type)), schemas.fields(content.schema)),
      h("h3", "Replies"),
      replies((status) => status < "400"),
      failures.length > 0 && h("details", h("summary.muted", "Errors"), h("div.stack", failures)),
    ),
    h(
      "div.stack",
      code(curl(schemas, operation)),
      sample && code(JSON.stringify(schemas.example(sample), null, 2)),
    ),
  );
}

function entry(schemas, operation) {
  const { method, path, summary } = operation;
  return h(
    "details.route",
    h(
      "summary",
      badge(method.toUpperCase(), TONES[method] ?? "good"),
      h("code", path),
      h("span.muted", summary),
    ),
    body(schemas, operation),
  );
}

function reference(document) {
  const schemas = new Schemas(document);
  const operations = Object.entries(document.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ ...operation, method, path })),
  );
  const tagOf = (operation) => operation.tags?.[0] ?? "other";
  const section = (tag) =>
    h(
      "section.card",
      h("h2", capital(tag)),
      operations
        .filter((operation) => tagOf(operation) === tag)
        .map((operation) => entry(schemas, operation)),
    );
  const errors = h("section.card", h("h2", "Errors"), schemas.fields({ $ref: "Problem" }));
  return [
    h("p.muted", prose(document.info.description)),
    [...new Set(operations.map(tagOf))].map(section),
    errors,
  ];
}

get("openapi.json")
  .then(reference)
  .catch((error) => h("p.problem", error.message))
  .then((content) => fill(byId("reference"), content));
