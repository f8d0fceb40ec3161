"""Compiles the vocabulary from open sources and the tables in `data/`."""
