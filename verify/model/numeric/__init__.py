"""Formulas as mpmath numbers: the evaluator, root brackets and Chebyshev fits."""
