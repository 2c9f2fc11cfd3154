"""How well Ulam chooses by ratings and preferences: docs/benchmarks/ratings.md."""
