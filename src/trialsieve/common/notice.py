"""The caution that every result carries."""

SCREENING_ONLY = "This supports screening. It does not decide eligibility: the study team does."
