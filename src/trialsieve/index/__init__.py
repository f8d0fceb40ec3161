"""The trial store and its search structures."""
