"""What engineers and dashboards read, beyond the stored convergence summary."""
