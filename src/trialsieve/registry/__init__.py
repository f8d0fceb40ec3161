"""Keeping an index in step with ClinicalTrials.gov."""
