"""The parts of the sign oracle in `exact.facts`."""
