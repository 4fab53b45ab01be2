"""Integrals and sums with proved errors."""
