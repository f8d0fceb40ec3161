"""Saved patients and review decisions."""
