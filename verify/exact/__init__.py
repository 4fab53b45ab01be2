"""The exact route: closed forms and proofs, in SymPy."""
