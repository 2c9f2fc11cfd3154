"""What can be proved from random draws. A claim knows a kind of job only by its `Scoring`."""
