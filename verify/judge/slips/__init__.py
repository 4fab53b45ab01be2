"""The common mistakes that would give a refuted answer, each computed from the model."""
