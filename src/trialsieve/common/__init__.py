"""Plumbing that knows nothing of medicine."""
