"""Invented protocols and patients, to try the product offline."""
