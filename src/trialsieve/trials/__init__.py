"""The trial model, and one reader for each format."""
