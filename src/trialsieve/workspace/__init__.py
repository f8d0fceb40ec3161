"""Patients under review: their records, the user's corrections and decisions, and their news."""
