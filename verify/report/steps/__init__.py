"""The wording of the steps in a derivation."""
