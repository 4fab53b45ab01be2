"""How a function behaves as its variable nears a singular or infinite end."""
