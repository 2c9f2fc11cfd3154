// The gate and the slice that the job has been asked to label. It holds one of each.

import { call, get } from "../shared/api.js";
import { action, badge, byId, confirmed, fill, h, whenChanged } from "../shared/dom.js";
import { capital } from "../shared/format.js";
import { inPagesWords } from "../shared/words.js";

const TONES = { passed: "good", failed: "bad", met: "good", stalled: "warn" };
const CAPTIONS = { met: "Done", stalled: "Held up" };

/** Each request as {setting, title, state, text, open}. An open one still wants answers. */
export function listed({ gate, focus }) {
  const waiting = gate?.collecting ? "collecting" : "stalled";
  const all = [
    gate && {
      setting: "gate",
      title: "Release gate",
      state: gate.outcome === "undecided" ? waiting : gate.outcome,
      text: gate.text,
      lacksItems: Boolean(gate.items_needed),
    },
    focus && { setting: "focus", title: "Slice", state: focus.state, text: focus.text },
  ];
  const isOpen = ({ state }) => ["collecting", "stalled"].includes(state);
  return all.filter(Boolean).map((one) => ({ ...one, open: isOpen(one) }));
}

export const stateOf = ({ state }) => badge(CAPTIONS[state] ?? capital(state), TONES[state]);

/** Set `gate` or `focus`. If that drops a request that is not finished, the user is asked first. */
export async function request(board, setting, value) {
  const earlier = listed(await get(`${board.path}/requests`)).find((one) => one.setting === setting);
  const words = earlier?.open && [
    h("p", "The job collects answers for one at a time, and this one is not finished:"),
    h("p.notice", inPagesWords(earlier.text)),
    h("p", "Its answers so far are kept."),
  ];
  if (words && !(await confirmed("Replace the earlier request?", words, "Replace it"))) return;
  await call("PATCH", board.path, { [setting]: value });
  board.reload();
}

export class Requests {
  constructor(board) {
    this.board = board;
  }

  draw = whenChanged((requests) => {
    byId("requests").hidden = !requests.length;
    fill(byId("requests"), requests.map((one) => this.#card(one)));
  });

  #card(one) {
    const { board } = this;
    const caption = one.open ? "Cancel" : "Dismiss";
    const drop = () => call("PATCH", board.path, { [one.setting]: null }).then(() => board.reload());
    const attributes = {
      "aria-label": `${caption}: ${one.title}`,
      "data-key": one.setting,
      onclick: action(byId("problem"), drop),
    };
    return h(
      "section.card.stack",
      h(
        "div.heading",
        h("h2", one.title, " ", stateOf(one)),
        board.manager && h("button.quiet", attributes, caption),
      ),
      h("p", inPagesWords(one.text, board.manager)),
    );
  }
}
