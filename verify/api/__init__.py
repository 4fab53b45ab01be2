"""The Python interface, and the worker process that holds its deadlines."""
