"""Telling other programs of a job's news."""
