"""Subtitles. The cues are found here, because the parsers on PyPI rewrite numbers, times and settings."""
