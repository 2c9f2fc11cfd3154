"""The use cases. Each takes the `Service` and an `Access` that has already been checked."""
