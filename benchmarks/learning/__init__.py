"""Benchmarks of SVM+ and of the model that a job trains. See docs/benchmarks/learning.md."""
