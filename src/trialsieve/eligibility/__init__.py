"""Criteria text to outline to rule tree, and a rule tree against a patient."""
