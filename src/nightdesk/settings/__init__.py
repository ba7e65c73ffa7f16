"""Settings: validated once, then passed down as a `Project`."""
