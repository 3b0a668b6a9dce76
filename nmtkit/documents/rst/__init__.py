"""reStructuredText, with Sphinx's directives and roles."""
