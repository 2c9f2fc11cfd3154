"""Doubt when annotators take opposite sides."""

from ulam.search.strategies import Lead, Strategy


def allow_for_dissent(lead: Lead, strategy: Strategy) -> Lead:
    return lead
