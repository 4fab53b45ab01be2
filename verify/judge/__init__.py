"""From evidence to verdicts, convergence tables, comparisons and marks."""
