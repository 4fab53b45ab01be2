"""One document model, and its renderings."""
