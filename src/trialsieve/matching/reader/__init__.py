"""A language model as an optional second reader of the shortlist."""
