"""Comparing a claimed distribution with the true one: by algebra, and at chosen points."""
