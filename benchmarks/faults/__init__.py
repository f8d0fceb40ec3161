"""Kills, full disks, updates, oversized requests and a search for leaks. It needs Linux."""
