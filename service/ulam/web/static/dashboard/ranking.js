// The hypotheses, best first, with their accuracy intervals on one scale.

import { badge, byId, fill, h, table, whenChanged } from "../shared/dom.js";
import { chance, percent, range } from "../shared/format.js";

export const drawRanking = whenChanged((hypotheses, leader) => {
  const least = hypotheses.reduce((found, one) => Math.min(found, one.accuracy_low), 1);
  const most = hypotheses.reduce((found, one) => Math.max(found, one.accuracy_high), 0);
  const [low, high] = [Math.floor(100 * least) / 100, Math.ceil(100 * most) / 100];
  const place = (accuracy) => percent((accuracy - low) / (high - low || 1), 2);
  const row = (one) => [
    [
      h("bdi", one.name),
      " ",
      one.name === leader ? badge("Leader", "good") : !one.contender && badge("Out"),
      one.unread > 0 && [" ", h("span.hint", `${percent(one.unread, 1)} unread`)],
    ],
    chance(one.p_best),
    [percent(one.accuracy, 1), " ", h("span.hint", range(one.accuracy_low, one.accuracy_high, 1))],
    h(
      one.contender ? "div.interval.contender" : "div.interval",
      h("span", {
        style: {
          left: place(one.accuracy_low),
          width: place(low + one.accuracy_high - one.accuracy_low),
        },
      }),
      h("i", { style: { left: place(one.accuracy) } }),
    ),
  ];
  const scale = h(
    "div.heading",
    h("span", percent(low)),
    h("span", "Likely accuracy"),
    h("span", percent(high)),
  );
  fill(
    byId("ranking"),
    table("Ranking", ["Hypothesis", "P(best)", "Accuracy", scale], hypotheses.map(row)),
  );
});
