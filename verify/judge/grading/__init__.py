"""Marking a class's answers against a rubric."""
