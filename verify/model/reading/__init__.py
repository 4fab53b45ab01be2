"""Reading the text of a case, and of its claims, into the records of `statements`."""
