"""The normal form on which `exact.prove` rests."""
