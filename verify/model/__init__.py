"""What a case means: families, data, measures, quantities, claims and evidence."""
