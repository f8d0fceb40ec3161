"""Runs, judgments, measures and benchmarks."""
