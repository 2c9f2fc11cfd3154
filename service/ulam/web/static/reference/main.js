// The API reference: Swagger UI on this server's OpenAPI document.

import { address, get } from "../shared/api.js";
import { signedIn, token } from "../shared/token.js";

// Swagger UI prints each request, so it is given this, and the token goes in only on the way out.
const STAND_IN = "YOUR_TOKEN";
const WITHOUT_NUL = String.raw`^[^\x00]*$`;

/** Keeps Swagger UI from making values up. */
function withoutMadeUpValues(key, value) {
  // It would show random characters as the example of any text with a pattern.
  if (key === "pattern" && value === WITHOUT_NUL) return undefined;
  // It would send each field's example with an upload, such as an encoding that is not the file's.
  if (key === "multipart/form-data") {
    for (const field of Object.values(value.schema.properties)) {
      const { description = "", examples } = field;
      if (examples) field.description = `${description} For example: \`${examples[0]}\``;
      field.examples = [""];
    }
  }
  return value;
}

// Swagger UI turns the document's Markdown into markup, and sanitises it. Replies stay text.
globalThis.trustedTypes?.createPolicy("default", { createHTML: (markup) => markup });

function withToken(request) {
  if (request.headers.Authorization !== `Bearer ${STAND_IN}`) return request;
  const headers = { ...request.headers, Authorization: `Bearer ${encodeURI(token())}` };
  return { ...request, headers };
}

// A tab that knows its person reloads when they sign out in another.
const user = token() && (await get("v1/me").catch(() => null));
if (user) signedIn(user, { manages: false });

const spec = JSON.parse(JSON.stringify(await get("openapi.json"), withoutMadeUpValues));
const reference = SwaggerUIBundle({
  dom_id: "#reference",
  // A proxy may serve Ulam under a path, which only the browser knows.
  spec: { ...spec, servers: [{ url: address("").slice(0, -1) }] },
  validatorUrl: null,
  tryItOutEnabled: true,
  syntaxHighlight: false,
  defaultModelsExpandDepth: -1,
  requestInterceptor: withToken,
  showMutatedRequest: false,
  onComplete: () => user && reference.preauthorizeApiKey("token", STAND_IN),
});
