"""Claims in general: which names vary, over what values, and the search for a counterexample."""
