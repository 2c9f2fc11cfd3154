"""What goes into a job from files: items, hypotheses, and answers collected elsewhere."""
