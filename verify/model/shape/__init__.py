"""Reading the shape of a formula: its zeros, its turning points and its growth near an end."""
