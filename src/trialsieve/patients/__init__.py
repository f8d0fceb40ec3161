"""The patient model, and one reader for each format."""
