// From a dropped file to a running job.

import { address, call } from "../shared/api.js";
import { action, h, problemLine, say } from "../shared/dom.js";
import { POOL_FILE } from "../shared/pool-file.js";
import { inFormsWords, SettingsForm } from "../shared/settings.js";
import { Upload } from "../shared/upload.js";

const metadataNames = (columns) =>
  columns.filter(({ role }) => role === "metadata").map((one) => one.name ?? one.header);

// One request, so that a reload or a refusal leaves no empty job behind.
async function create(settings, upload) {
  const body = await upload.body();
  const values = settings.values();
  // Null is on wherever an audit is possible, and true would be refused elsewhere.
  body.set("settings", JSON.stringify({ ...values, certify: values.certify && null }));
  const job = await call("POST", "v1/pools", body).catch(inFormsWords);
  location.assign(address(`dashboard/${job.id}`));
}

export function newJobForm(tasks) {
  const settings = new SettingsForm(tasks);
  const { controls } = settings;
  let chosen;
  const upload = new Upload(POOL_FILE, {
    preview: (body) => {
      const { classes, task, show } = settings.values();
      body.set("task", task);
      body.set("show", JSON.stringify(show));
      if (classes) body.set("classes", JSON.stringify(classes));
      return call("POST", "v1/previews", body);
    },
    controls,
    onFile: (name) => {
      form.hidden = false;
      // What was typed for a file stays when it is chosen again, as it is once it has been mended.
      if (name === chosen) return;
      chosen = name;
      controls.name.value = name.replace(/\.[^.]+$/, "");
      controls.classes.value = controls.group.value = "";
      settings.offerMetadata([]);
      say(problem, "");
    },
    onChecked: (preview) => preview && settings.offerMetadata(metadataNames(preview.columns)),
  });
  for (const control of [controls.classes, controls.task, settings.shownMetadata])
    control.addEventListener("change", () => upload.check());
  const problem = problemLine();
  const form = h(
    "form.stack",
    { hidden: true, onsubmit: action(problem, () => create(settings, upload)) },
    settings.element,
    problem,
    h("div.row", h("button.primary", "Create job")),
  );
  return [upload.element, form];
}
