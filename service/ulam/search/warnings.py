"""What an engineer should know about a pool, its settings and the answers so far."""

from ulam.search.dissent import OPPOSITE_SIDES
from ulam.search.engine import Engine
from ulam.search.machines import COPIER, copiers

_LEANS = {
    "first": "People chose the first output in {share} of {votes:,} votes that were not ties. "
    "Ulam draws the sides at random, so in its own questions that favours no hypothesis.",
    "longer": "People chose the longer output in {share} of {votes:,} votes that were not ties. "
    "If length is no merit, say so in the instructions.",
}
CIRCLE = (
    "Preferences go round in a circle: the leader loses head to head to a hypothesis that is "
    "beaten in its turn. There may be none that no rival beats by more than the tolerance."
)


def warnings(engine: Engine, annotators: int = 1) -> list[str]:
    """`annotators` is how many people will answer."""
    pool, strategy = engine.pool, engine.options.strategy
    if pool.n_columns == 0:
        return ["The pool has no hypotheses, so there is nothing to search."]
    if pool.n_columns == 1:
        return ["The pool has one hypothesis, so there is nothing to compare it with."]
    if pool.n_hypotheses == 1:
        return ["The hypotheses all agree on every item, so no answer can tell them apart."]
    found = []
    if merged := pool.n_columns - pool.n_hypotheses:
        found.append(f"Hypotheses that repeat an earlier one on every item were merged: {merged}.")
    found += engine.kind.warnings(pool, engine.settings, strategy, annotators)
    if strategy == "gbs":
        found.append("GBS believes every answer: one mistake can rule out the best hypothesis.")
    if len(engine.lead.contested_by):
        found.append(OPPOSITE_SIDES)
    for name, lean in engine.posterior.leans().items():
        if lean.clear:
            found.append(_LEANS[name].format(share=f"{100 * lean.value:.0f} %", votes=lean.votes))
    found += [CIRCLE] * bool(engine.posterior.circle())
    return found + list(map(COPIER.format, copiers(engine)))
