// A job's webhooks, for those who manage it.

import { call, get } from "../shared/api.js";
import { action, byId, field, fill, h, openDialog, problemLine, table } from "../shared/dom.js";

const EVENTS = ["converged", "certified", "withdrawn", "ended", "model-ready"];

export function drawWebhooks(jobPath) {
  const path = `${jobPath}/webhooks`;
  const [list, problem] = [h("div.stack"), problemLine()];
  const add = h("button", { onclick: () => askForWebhook(path, load) }, "Add a webhook");

  async function load() {
    const { webhooks } = await get(path);
    fill(list, webhooks.length ? webhooks.map(row) : h("p.muted", "Post this job’s news to CI or a chat."));
    byId("webhooks").hidden = false;
  }

  function row({ id, url, events, disabled }) {
    // The rest of a chat tool's address is its secret, and dashboards get screen-shared.
    const host = url.split("/")[2].split("@").pop();
    const button = (name, work) =>
      h("button", { onclick: action(problem, work), "aria-label": `${name}: ${host}` }, name);
    const remove = async () => {
      if (!confirm(`Remove the webhook to ${host}?`)) return;
      await call("DELETE", `${path}/${id}`);
      await load();
      add.focus();
    };
    return h(
      "div.stack",
      h("p", h("strong", host), " ", h("span.muted", events.join(", "))),
      disabled && h("p", "Disabled, because it replied 410 Gone. A test that is delivered enables it again."),
      h("div.row", button("Deliveries", () => showLog(`${path}/${id}`, load)), button("Remove", remove)),
    );
  }

  fill(byId("webhooks"), h("div.heading", h("h2", "Webhooks"), add), list, problem);
  load().catch(() => {}); // The rest of the page already says when the server is away.
}

function askForWebhook(path, onAdded) {
  const url = h("input", { type: "url", required: true, maxlength: 2000 });
  const boxes = EVENTS.map((value) => h("input", { type: "checkbox", checked: true, value }));
  const chat = h("input", { type: "checkbox" });
  const problem = problemLine();
  const submit = action(problem, async () => {
    const events = boxes.filter((box) => box.checked).map((box) => box.value);
    if (!events.length) throw new Error("Choose at least one event.");
    const { secret } = await call("POST", path, { url: url.value, events, chat: chat.checked });
    const shown = h("input", { readonly: true, value: secret });
    fill(form, field("Signing secret", shown, "Copy it now. It is shown only this once."));
    shown.select();
    shown.focus();
    await onAdded();
  });
  const form = h(
    "form.stack",
    { onsubmit: submit },
    field("URL", url),
    h("div.row", boxes.map((box) => h("label.check", box, box.value))),
    h("label.check", chat, "This is Slack, Mattermost or Google Chat"),
    problem,
    h("button.primary", "Add"),
  );
  openDialog("Add a webhook", form);
}

async function showLog(path, onClosed) {
  const [log, problem] = [h("div"), problemLine()];
  async function load() {
    const { deliveries } = await get(`${path}/deliveries`);
    const rows = deliveries.map(({ created_at: time, event, outcome, attempts, result }) => [
      new Date(time).toLocaleString(),
      event,
      outcome,
      String(attempts),
      result ?? "",
    ]);
    const headers = ["Time", "Event", "Outcome", "Attempts", "Result"];
    fill(log, rows.length ? table("Deliveries", headers, rows) : h("p.muted", "Nothing yet."));
  }
  await load();
  const test = action(problem, () => call("POST", `${path}/test`).then(load));
  const dialog = openDialog("Deliveries", log, problem, h("button", { onclick: test }, "Send a test"));
  const timer = setInterval(() => load().catch(() => {}), 2000);
  dialog.addEventListener("close", () => {
    clearInterval(timer);
    onClosed().catch(() => {}); // A test may have enabled or disabled it.
  });
}
