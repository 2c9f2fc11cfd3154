"""Learning from labels and notes: SVM+, and the model that a job trains with it."""
