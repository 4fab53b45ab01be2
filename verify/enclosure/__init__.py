"""The enclosure route: balls that surely hold a value, in Arb."""
