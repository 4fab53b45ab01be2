"""The bayes-verify command."""
