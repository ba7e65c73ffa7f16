"""The three jobs. Each gives the engine a corpus, limits and a template."""
