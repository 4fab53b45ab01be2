"""Plots, drawn with Matplotlib from the plain data of `judge.curves.case`."""
