"""Words, their stems and the function words, in any language."""
