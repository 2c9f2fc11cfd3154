"""Builds the benchmarks' data folder from public repositories. See docs/benchmarks/data.md."""
