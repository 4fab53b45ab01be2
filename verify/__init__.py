"""Check Bayesian calculations symbolically and numerically."""
