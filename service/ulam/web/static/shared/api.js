// Requests to the public API.

import { token } from "./token.js";

// Taken from this file's address, so that the pages also work under a proxy's path prefix.
const ROOT = new URL("../../", import.meta.url);
const LONGEST_PAUSE_SECONDS = 5;

export const address = (path) => new URL(path.replace(/^\//, ""), ROOT).href;
export const jobInAddress = () => location.pathname.split("/").pop();

export class ApiError extends Error {
  /** Status 0 means that no reply came. */
  constructor(status, message, retryAfter = 0) {
    super(message);
    Object.assign(this, { status, retryAfter });
  }

  /** Whether the same request may succeed later. */
  get passing() {
    return [0, 408, 429].includes(this.status) || this.status >= 500;
  }
}

function unreachable() {
  throw new ApiError(0, "The server can’t be reached. Check your connection and try again.");
}

/** The raw response, or an ApiError that carries the server's reason. */
export async function send(method, path, { body, headers, signal } = {}) {
  headers = { Authorization: `Bearer ${encodeURI(token())}`, ...headers };
  if (body && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const request = { method, headers, body, signal, cache: "no-store" };
  const response = await fetch(address(path), request).catch(unreachable);
  if (response.ok || response.status === 304) return response;
  const { detail } = await response.json().catch(() => ({}));
  const retryAfter = Number(response.headers.get("Retry-After")) || 0;
  throw new ApiError(
    response.status,
    detail ?? `The server replied ${response.status}.`,
    retryAfter,
  );
}

export const readJson = (response) => response.json().catch(unreachable);

export async function call(method, path, body, signal) {
  const response = await send(method, path, { body, signal });
  return response.status === 204 ? null : readJson(response);
}

export const get = (path) => call("GET", path);

/** Wait, but no longer than it takes for the network to come back. */
export function pause(seconds) {
  return new Promise((resolve) => {
    const finish = () => {
      clearTimeout(timer);
      removeEventListener("online", finish);
      resolve();
    };
    const timer = setTimeout(finish, 1000 * seconds);
    addEventListener("online", finish);
  });
}

/** Repeat `attempt` until it succeeds or is refused for good, calling `onRetry` at each failure. */
export async function persist(attempt, onRetry) {
  for (let seconds = 0.5; ; seconds = Math.min(2 * seconds, LONGEST_PAUSE_SECONDS)) {
    try {
      return await attempt();
    } catch (error) {
      if (!error.passing) throw error;
      onRetry(error);
      await pause(Math.max(error.retryAfter, seconds * (0.75 + Math.random() / 2)));
    }
  }
}

/** A plain link cannot carry the Authorization header, so the file is fetched and then saved. */
export async function download(path, name) {
  const response = await send("GET", path);
  const href = URL.createObjectURL(await response.blob().catch(unreachable));
  const given = /filename="([^"]+)"/.exec(response.headers.get("Content-Disposition"))?.[1];
  Object.assign(document.createElement("a"), { href, download: given ?? name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
