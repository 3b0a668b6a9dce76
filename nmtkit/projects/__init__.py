"""Translating files and folders on disk, and bringing their translations up to date."""
