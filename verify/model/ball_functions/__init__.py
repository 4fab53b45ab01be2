"""The functions that the ball evaluator knows, with all their branch cuts."""
