"""The script that compiles the gazetteer."""
