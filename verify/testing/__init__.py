"""Checks for the test suites of integrators and samplers."""
