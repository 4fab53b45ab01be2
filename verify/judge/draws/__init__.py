"""Whether a sampler's draws come from the exact posterior."""
