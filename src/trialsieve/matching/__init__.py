"""From a patient to ranked, screened trials."""
