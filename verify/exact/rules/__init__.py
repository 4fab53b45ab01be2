"""The identities that the exact route knows, one function each."""
