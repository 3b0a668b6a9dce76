"""Catalogues of a program's messages, with their fields and plurals."""
