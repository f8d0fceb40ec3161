"""Facts from free text."""
