"""What estimates, their verdicts and convergence tables are made from."""
