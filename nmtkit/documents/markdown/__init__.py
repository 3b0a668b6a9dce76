"""Markdown and MDX, with the extensions of GitHub, MkDocs, Docusaurus, Hugo and Jekyll."""
