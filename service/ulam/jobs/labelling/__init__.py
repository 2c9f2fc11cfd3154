"""Asking and answering. `rounds.play_round` is the life of an answer."""
