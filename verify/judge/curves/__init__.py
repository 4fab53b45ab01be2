"""What plots show: measures tabulated in floats, on ranges that follow the mass."""
