"""Quantiles, modes and highest-density sets, by brackets and by branch and bound."""
