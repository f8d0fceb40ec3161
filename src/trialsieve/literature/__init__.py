"""Articles for a patient."""
