"""Text to SymPy and back: one grammar, the names in scope, and the size limits."""
