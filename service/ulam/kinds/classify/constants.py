"""Every constant of the target `best` that was chosen by measurement, with its reason.

A pair holds the value for a scattered pool, then for a clustered one: see `Design.between`.
docs/benchmarks/best.md names the pools that they were chosen on, and those left out.
"""

# How clustered a pool is: the share of 512 disputed items whose votes equal another's among them.
# Where many items get the same votes, one label says much about its neighbours.
TWINS = 0.35, 0.7

# How weak a pool is: how far its hypotheses agree beyond chance, as Cohen's kappa over all pairs.
# Prompts that barely agree know little, or lean to a class, and their consensus says as little.
KAPPA = 0.04, 0.12
SCATTER = 0.15, 0.3  # but where few votes are outvoted, a low kappa only shows a rare class
WEAK_CONSENSUS = 0.25, 0.5  # what is left of its mean and its width, in the weakest pool
WEAK_VOTERS = 0.5  # and of the width of the voters' weights

# The label model's features.
LANDMARKS = 32, 128  # more would slow each refit, and a scattered pool gains nothing by them
LOCALITY = 1.5, 3.0  # nearness is exp(-LOCALITY) at the mean distance between landmarks
LIKENESS_RATE = 5.0  # likeness is exp(-LIKENESS_RATE) between a hypothesis and those least like it

# The prior on its weights: means and standard deviations, in log odds.
CONSENSUS = 2.5, 1.5  # the majority is usually right, and on some pools worthless
STAR = 1.7, 0.8  # the extra weight of one hypothesis that knows what the others don't
MACHINE = 1.7, 1.2  # between two options; less so the more that the program copies a hypothesis
VOTER_WIDTH = 1.3  # divided by the fourth root of the number of hypotheses
LANDMARK_WIDTH = 0.9, 2.0  # how far a region may depart from a weighted vote
BIAS_WIDTH = 0.3  # hypotheses over-predict a class together, but seldom by much
RARE_BIAS_WIDTH = 1.5  # unless the classes are uneven, as those of a metric by class tend to be
STATED = 0.5, 0.4  # on the log of the probabilities that the hypotheses state: they are too sure
UNVOTED_WIDTH = 1.0  # pools differ widely in how often every hypothesis is wrong
WIDTH_EVIDENCE = 4.0  # a stated width counts as this many well-measured weights

# The prior on the power that calibrates its chances: a median, and the deviation of the logarithm.
POWER = 0.85, 0.3
WEAK_POWER = 0.4  # what is left of that median in the weakest pool
UNVOTED_WIDTHS = 1.0, 3.0  # of its corrections for a class without votes, in log odds
# The same for the odds of a lapse, whose median is this times ln(classes / 2) cubed. Between two
# classes the power does that work.
LAPSE = 0.008, 1.0
# Second opinions go where the first surprised, so this share differ even in a careful team.
USUAL_DISAGREEMENT = 0.25

# How far people's mistakes may lean to a hypothesis or a class, as multiples of the squared error
# rate: a crowd that errs more also shares more of its mistakes.
VOTER_LEAN = 12.0
CLASS_LEAN = 9.0
MOST_SHARED_AT = 0.16  # past this error rate, the share of mistakes that lean grows no further
# Only second opinions tell a sloppy crowd from a hard pool, so one is asked for every few items.
OVERLAP_EVERY, ENOUGH_OVERLAP = 5, 24

# The hypotheses may share one mistake, so their consensus alone must never settle the search.
DISTRUST = 0.5  # the chance, before any label, that the label model says nothing
DISTRUST_KEPT = 0.75  # the part of that which outlasts each labelled item

# Which item to ask. Asking what the label model deems most useful never tests it where it is sure
# and wrong. So in a scattered pool the even split decides, and the model's opinions enter through
# small powers. In a clustered pool the split alone would ask within one cell over and over.
SHORTLIST = 32, 200  # the evenest items, which get a look ahead
RESERVE = 96  # more of them, for when many people hold items at once
LOOK_AHEAD_POWER = 0.15, 1.0  # on the variance between contenders that an answer removes
IMPURITY_POWER = 0.03  # on the Gini impurity of an item's label
FLATTEN = 0.5  # on the model's chances for an item without answers
SWING_AMONG = 16  # under a metric by class, the contenders whose scores an item is judged by
# In a weak pool the model cannot carry what it learns at the evenest splits over to other items.
# So most questions there are drawn at random, with chances that grow with a power of the evenness.
WEAK_DRAWN, DRAWN_POWER = 0.9, 6.0
JITTER = 0.02  # values this close, relatively, fall at random
