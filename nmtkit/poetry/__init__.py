"""Writing poems: planning one, drafting it under the rules of `verse`, and choosing among drafts."""
