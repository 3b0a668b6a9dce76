"""Amounts, dates and times: reading them in one language, and writing them in another."""
