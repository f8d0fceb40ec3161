"""Lexical and dense search over documents of any kind."""
