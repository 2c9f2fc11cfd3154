// JSON Schemas, as lists of fields and as examples.

import { h } from "../shared/dom.js";

const LIMITS = {
  minimum: "≥",
  exclusiveMinimum: ">",
  maximum: "≤",
  exclusiveMaximum: "<",
  maxLength: "length ≤",
  minItems: "items ≥",
  maxItems: "items ≤",
  default: "default",
};
const PLAIN_EXAMPLES = { string: "…", integer: 0, number: 0, boolean: false, null: null };

/** A description, with the `code` in it set as code. */
export function prose(text = "") {
  return text.split("`").map((part, index) => (index % 2 ? h("code", part) : part));
}

const choices = (schema) => schema.anyOf ?? schema.oneOf;

export class Schemas {
  constructor(document) {
    this.named = document.components.schemas;
  }

  resolve({ $ref, ...rest }) {
    return $ref ? { ...this.named[$ref.split("/").pop()], ...rest } : rest;
  }

  typeName(given) {
    const schema = this.resolve(given);
    const values = "const" in schema ? [schema.const] : schema.enum;
    if (values) return values.map((value) => JSON.stringify(value)).join(" | ");
    if (choices(schema))
      return choices(schema)
        .map((one) => this.typeName(one))
        .join(" | ");
    if (schema.items) return `list of ${this.typeName(schema.items)}`;
    if (schema.properties) return schema.title;
    if (schema.additionalProperties?.constructor === Object) {
      return `map to ${this.typeName(schema.additionalProperties)}`;
    }
    return schema.contentMediaType ? "file" : (schema.type ?? "any");
  }

  /** Every field of a schema, with those of the objects inside it nested beneath. */
  fields(given) {
    const schema = this.resolve(given);
    if (schema.items) return this.fields(schema.items);
    if (choices(schema)) {
      const objects = choices(schema)
        .map((one) => [this.typeName(one), this.fields(one)])
        .filter(([, list]) => list);
      if (objects.length < 2) return objects[0]?.[1];
      return objects.map(([name, list]) => h("details", h("summary", name), list));
    }
    const line = ([name, property]) => this.line(name, property, schema.required?.includes(name));
    return schema.properties && h("ul.schema", Object.entries(schema.properties).map(line));
  }

  line(name, given, required) {
    const schema = this.resolve(given);
    const bounded = { ...choices(schema)?.[0], ...schema };
    const limits = Object.entries(LIMITS)
      .filter(([key]) => key in bounded)
      .map(([key, words]) => `${words} ${JSON.stringify(bounded[key])}`);
    const facts = [this.typeName(schema), ...(required ? ["required"] : []), ...limits];
    return h(
      "li",
      h("code", h("strong", name)),
      " ",
      h("span.hint", facts.join(" · ")),
      schema.description ? h("p", prose(schema.description)) : null,
      this.fields(schema),
    );
  }

  /** With `brief`, an object has only the fields that are required or have examples. */
  example(given, brief = false) {
    const schema = this.resolve(given);
    const stated = schema.examples?.[0] ?? schema.const ?? schema.default ?? schema.enum?.[0];
    if (stated !== undefined) return stated;
    if (choices(schema)) return this.example(choices(schema)[0], brief);
    if (schema.items) return [this.example(schema.items, brief)];
    if (schema.type in PLAIN_EXAMPLES) return PLAIN_EXAMPLES[schema.type];
    const wanted = ([name, property]) =>
      !brief || property.examples || schema.required?.includes(name);
    const entries = Object.entries(schema.properties ?? {}).filter(wanted);
    return Object.fromEntries(
      entries.map(([name, property]) => [name, this.example(property, brief)]),
    );
  }
}
