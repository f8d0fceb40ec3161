"""Offline place names, countries and distances."""
