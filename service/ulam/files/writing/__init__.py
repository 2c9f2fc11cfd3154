"""Exports, streamed."""
