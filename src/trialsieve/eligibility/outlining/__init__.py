"""From the text of criteria to a list of items, each with its side and its cohorts."""
