"""Formulas of one variable, made ready for bounds on balls and on complex boxes."""
