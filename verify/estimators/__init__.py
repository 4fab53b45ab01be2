"""The estimators under test, in NumPy."""
