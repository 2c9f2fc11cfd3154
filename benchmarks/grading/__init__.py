"""How well Ulam grades free text: docs/benchmarks/grading.md."""
