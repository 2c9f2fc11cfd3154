// From a dropped file to a running job.

import { address, call } from "../shared/api.js";
import { action, h, problemLine } from "../shared/dom.js";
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
    throw error;
  }
  location.assign(address(`dashboard/${job.id}`));
}

export function newJobForm() {
  const settings = new SettingsForm();
  const { controls } = settings;
  const upload = new Upload({
    classes: () => settings.values().classes,
    onFile: (file) => {
      form.hidden = false;
      controls.name.defaultValue = file.name.replace(/\.[^.]+$/, "");
    },
    onPreview: ({ columns }) => settings.offerMetadata(metadataNames(columns)),
  });
  controls.classes.addEventListener("change", () => upload.check());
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
