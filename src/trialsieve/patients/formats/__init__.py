"""One reader for each format. Each turns files into records, and extracts no facts."""
