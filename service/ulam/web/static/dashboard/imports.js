// The latest imports of answers, each of which can be taken back.

import { call, get } from "../shared/api.js";
import { action, badge, confirmed, fill, h, problemLine, say, table } from "../shared/dom.js";
import { count, moment, number } from "../shared/format.js";
import { lossesOf } from "./evidence.js";

const NAMES_SHOWN = 3;

const total = (standing) => Object.values(standing).reduce((sum, some) => sum + some, 0);

function whose(standing) {
  const names = Object.keys(standing);
  return names.length > NAMES_SHOWN ? count(names.length, "annotator") : names.join(", ");
}

export class ImportList {
  #list = h("div.stack");
  #outcome = h("p", { role: "status" });
  #problem = problemLine();
  element = h("div.stack", this.#list, this.#outcome, this.#problem);

  constructor(board) {
    this.board = board;
    this.load();
  }

  async load() {
    try {
      const { imports } = await get(`${this.board.path}/imports`);
      const headers = ["File", "Imported", "Answers that stand", h("span.unseen", "Action")];
      const rows = imports.map((one) => this.#row(one));
      fill(this.#list, rows.length > 0 && [h("h3", "Imports so far"), table("Imports", headers, rows)]);
    } catch (error) {
      say(this.#problem, `The imports so far could not be listed. ${error.message}`);
    }
  }

  #row({ id, file, imported_at: at, imported_by: by, standing, undone }) {
    const name = file ?? `Import ${id}`;
    const onclick = action(this.#problem, () => this.#undo(id, name, total(standing)));
    return [
      h("bdi", name),
      h("span.hint", [at && moment(at), by && `by ${by}`].filter(Boolean).join(" ")),
      undone ? badge("Undone") : [number(total(standing)), " ", h("span.hint", whose(standing))],
      total(standing) > 0 && h("button.quiet", { onclick, "aria-label": `Undo ${name}` }, "Undo"),
    ];
  }

  async #undo(id, name, answers) {
    const words = `This takes back ${count(answers, "answer")}, and restores any that it corrected.`;
    const question = [h("p", words), lossesOf(this.board, "labels")];
    if (!(await confirmed(`Undo ${name}?`, question, "Undo the import"))) return;
    const { withdrawn, restored } = await call("DELETE", `${this.board.path}/imports/${id}`);
    say(this.#outcome, `Withdrew ${count(withdrawn, "answer")} and restored ${number(restored)}.`);
    this.board.reload();
    await this.load();
  }
}
