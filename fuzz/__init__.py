"""Fuzzing of the parsers that we wrote ourselves: see docs/limits.md."""
