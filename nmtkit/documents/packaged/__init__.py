"""Documents that are not text: archives of XML, and PDF."""
