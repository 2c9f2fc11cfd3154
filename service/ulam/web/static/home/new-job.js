// From a dropped file to a running job.

import { address, call } from "../shared/api.js";
import { action, h, problemLine } from "../shared/dom.js";
import { POOL_FILE } from "../shared/pool-file.js";
import { inFormsWords, SettingsForm } from "../shared/settings.js";
import { Upload } from "../shared/upload.js";

const metadataNames = (columns) =>
  columns.filter(({ role }) => role === "metadata").map((one) => one.name ?? one.header);

async function create(settings, upload) {
  const pool = await upload.body();
  const job = await call("POST", "v1/jobs", settings.values()).catch(inFormsWords);
  try {
    await call("PUT", `v1/jobs/${job.id}/pool`, pool);
  } catch (error) {
    await call("DELETE", `v1/jobs/${job.id}`); // Or each failed try would leave an empty draft.
    inFormsWords(error);
  }
  location.assign(address(`dashboard/${job.id}`));
}

export function newJobForm(tasks) {
  const settings = new SettingsForm(tasks);
  const { controls } = settings;
  const upload = new Upload(POOL_FILE, {
    preview: (body) => {
      const { classes, task } = settings.values();
      body.set("task", task);
      if (classes) body.set("classes", JSON.stringify(classes));
      return call("POST", "v1/previews", body);
    },
    onFile: (name) => {
      form.hidden = false;
      controls.name.defaultValue = name.replace(/\.[^.]+$/, "");
    },
    onChecked: (preview) => preview && settings.offerMetadata(metadataNames(preview.columns)),
  });
  for (const control of [controls.classes, controls.task])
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
