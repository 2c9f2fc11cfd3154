// From a dropped file to a running job.

import { address, call } from "../shared/api.js";
import { action, field, fill, h, problemLine, select } from "../shared/dom.js";
import { Upload } from "../shared/upload.js";

const TARGETS = {
  best: "The best, though none is perfect",
  exact: "The one that is exactly right",
};
const AFTERWARDS = { teach: "Label enough for a model", stop: "Stop", continue: "Keep searching" };

function settingControls() {
  const numeric = (attributes) => h("input", { type: "number", step: "any", ...attributes });
  return {
    name: h("input", { required: true, maxlength: 200 }),
    classes: h("textarea", { rows: 3, placeholder: "Taken from the file" }),
    instructions: h("textarea", { rows: 3, maxlength: 20000 }),
    target: select({}, TARGETS),
    confidence: numeric({ value: 95, min: 1, max: 99.99, required: true }),
    tolerance: numeric({ value: 1, min: 0, max: 99, required: true }),
    budget: numeric({ min: 1, step: 1, placeholder: "No limit" }),
    on_converged: select({}, AFTERWARDS),
    show: h("div.row", {
      role: "group",
      "aria-label": "Metadata that annotators see",
      hidden: true,
    }),
  };
}

const ticked = (group) => [...group.querySelectorAll(":checked")].map((box) => box.value);

function offerMetadata(group, columns) {
  const chosen = ticked(group);
  const names = columns
    .filter(({ role }) => role === "metadata")
    .map((one) => one.name ?? one.header);
  const box = (name) =>
    h(
      "label.check",
      h("input", { type: "checkbox", value: name, checked: chosen.includes(name) }),
      name,
    );
  group.hidden = !names.length;
  fill(group, h("span.muted", "Annotators also see:"), names.map(box));
}

function typedClasses(controls) {
  const lines = controls.classes.value
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
  // A job needs two classes, so a single line can only be a list.
  const names = lines.length === 1 ? lines[0].split(",").map((name) => name.trim()) : lines;
  return names.length ? names.filter(Boolean) : null;
}

const settings = (controls) => ({
  name: controls.name.value,
  instructions: controls.instructions.value,
  classes: typedClasses(controls),
  target: controls.target.value,
  confidence: controls.confidence.valueAsNumber / 100,
  tolerance: controls.tolerance.valueAsNumber / 100,
  budget: controls.budget.value ? controls.budget.valueAsNumber : null,
  on_converged: controls.on_converged.value,
  show: ticked(controls.show),
});

async function create(controls, upload) {
  const pool = await upload.body();
  const job = await call("POST", "v1/jobs", settings(controls));
  try {
    await call("PUT", `v1/jobs/${job.id}/pool`, pool);
  } catch (error) {
    await call("DELETE", `v1/jobs/${job.id}`); // Or each failed try would leave an empty draft.
    throw error;
  }
  location.assign(address(`dashboard/${job.id}`));
}

export function newJobForm() {
  const controls = settingControls();
  const upload = new Upload({
    classes: () => typedClasses(controls),
    onFile: (file) => {
      form.hidden = false;
      controls.name.defaultValue = file.name.replace(/\.[^.]+$/, "");
    },
    onPreview: ({ columns }) => offerMetadata(controls.show, columns),
  });
  controls.classes.addEventListener("change", () => upload.check());
  const problem = problemLine();
  const form = h(
    "form.stack",
    { hidden: true, onsubmit: action(problem, () => create(controls, upload)) },
    field("Name", controls.name),
    h(
      "div.fields",
      field("Instructions", controls.instructions, "Annotators see these beside each item."),
      field("Classes", controls.classes, "One a line. Keys 1 to 9 answer with them in this order."),
    ),
    controls.show,
    h(
      "details",
      h("summary.muted", "When to stop"),
      h(
        "div.fields",
        field("Hypothesis to find", controls.target),
        field("Confidence (%)", controls.confidence),
        field("Tolerance (points of accuracy)", controls.tolerance),
        field("Most answers", controls.budget),
        field("Once it is found", controls.on_converged),
      ),
    ),
    problem,
    h("div.row", h("button.primary", "Create job")),
  );
  return [upload.element, form];
}
