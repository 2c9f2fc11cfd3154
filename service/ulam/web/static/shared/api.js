// Requests to the public API.

import { ifSlow } from "./dom.js";
import { token } from "./token.js";

// Taken from this file's address, so that the pages also work under a proxy's path prefix.
const ROOT = new URL("../../", import.meta.url);
const TIMEOUT_MS = 15_000;
const LONGEST_PAUSE_SECONDS = 5;
const COOKIE_SECONDS = 15;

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

  /** What a passing error means to someone who is waiting. */
  get holdUp() {
    if (this.status >= 500) return `The server has a problem (error ${this.status}).`;
    if (this.status === 429) return "The server is busy.";
    if (this.status === 408) return "The server is slow to reply.";
    return navigator.onLine ? "The server can’t be reached." : "Offline.";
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

/** A request that gives up on a connection that has silently died, so that it can be retried. */
export const promptly = (method, path, body) =>
  call(method, path, body, AbortSignal.timeout(TIMEOUT_MS));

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

/** Repeat `attempt` until it succeeds or is refused for good. `onTrouble` hears of each delay. */
export async function persist(attempt, onTrouble) {
  const slow = () => onTrouble(new ApiError(408, "No reply has come yet."));
  for (let seconds = 0.5; ; seconds = Math.min(2 * seconds, LONGEST_PAUSE_SECONDS)) {
    try {
      return await ifSlow(attempt(), slow);
    } catch (error) {
      if (!error.passing) throw error;
      onTrouble(error);
      await pause(Math.max(error.retryAfter, seconds * (0.75 + Math.random() / 2)));
    }
  }
}

/** Have the browser save a file, under the name that the server gives it. */
export async function download(path) {
  if (!navigator.cookieEnabled) throw new Error("Allow cookies for this site to download files.");
  await get("v1/me"); // A failed download gives no reason, and this gives the likely ones.
  // Only a plain link streams to disk, and it cannot carry the Authorization header.
  const { href, pathname, protocol } = new URL(address(path));
  const limits = `Path=${pathname}; Max-Age=${COOKIE_SECONDS}; SameSite=Strict`;
  const secure = protocol === "https:" ? "; Secure" : "";
  document.cookie = `ulam_download=${encodeURI(token())}; ${limits}${secure}`;
  Object.assign(document.createElement("a"), { href, download: "" }).click();
}
