// Following a job's convergence: by server-sent events, or by polling where those don't get through.

import { pause, readJson, send } from "../shared/api.js";
import { ifSlow } from "../shared/dom.js";

export const LINKS = {
  live: "Live",
  polling: "Polling",
  slow: "Slow server",
  failing: "Server error",
  offline: "Reconnecting…",
};
const FIRST_EVENT_MS = 4000; // The server sends one at once, unless a proxy holds it back.
const SILENCE_MS = 45_000; // The server pings more often than this.
const POLL_SECONDS = 2;
const POLLS_BETWEEN_STREAMS = 15;
const POLL_TIMEOUT_MS = 15_000;

/** Runs until the server refuses for good. `onLink` hears a key of LINKS. */
export async function follow(job, onConvergence, onLink) {
  for (;;) {
    await visible();
    await stream(job, onConvergence, onLink);
    await poll(job, onConvergence, onLink);
  }
}

async function visible() {
  while (document.hidden) {
    await new Promise((wake) =>
      document.addEventListener("visibilitychange", wake, { once: true }),
    );
  }
}

// EventSource cannot send an Authorization header, and the token must stay out of the address.
async function stream(job, onConvergence, onLink) {
  const connection = new AbortController();
  const { signal } = connection;
  const hangUp = () => connection.abort();
  // Browsers allow six connections to a server, so tabs in the background must give theirs up.
  document.addEventListener("visibilitychange", hangUp, { signal });
  let watchdog = setTimeout(hangUp, FIRST_EVENT_MS);
  const response = await send("GET", `${job}/events`, { signal }).catch(() => null);
  for await (const data of response ? events(response) : []) {
    clearTimeout(watchdog);
    watchdog = setTimeout(hangUp, SILENCE_MS);
    onLink("live");
    if (data) onConvergence(JSON.parse(data));
  }
  clearTimeout(watchdog);
  hangUp();
}

/** Each event's data, which is empty for a ping, until the connection ends for any reason. */
async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (;;) {
    const { value, done } = await reader.read().catch(() => ({ done: true }));
    if (done) return;
    const blocks = (unread + value).split(/\r?\n\r?\n/);
    unread = blocks.pop();
    for (const block of blocks) {
      const data = block.split(/\r?\n/).filter((line) => line.startsWith("data:"));
      yield data.map((line) => line.slice("data:".length)).join("\n");
    }
  }
}

/** Polls for a while, or until the server is back from an outage and a stream is worth a try. */
async function poll(job, onConvergence, onLink) {
  let headers = {};
  let wasOffline = false;
  for (let polls = 0; polls < POLLS_BETWEEN_STREAMS && !document.hidden; polls++) {
    try {
      const signal = AbortSignal.timeout(POLL_TIMEOUT_MS);
      const response = await ifSlow(send("GET", `${job}/convergence`, { headers, signal }), () =>
        onLink("slow"),
      );
      if (response.ok) onConvergence(await readJson(response));
      headers = { "If-None-Match": response.headers.get("ETag") };
      onLink("polling");
      if (wasOffline) return;
    } catch (error) {
      if (!error.passing) throw error;
      wasOffline = true;
      onLink(error.status >= 500 ? "failing" : error.status ? "slow" : "offline");
    }
    await pause(POLL_SECONDS);
  }
}
