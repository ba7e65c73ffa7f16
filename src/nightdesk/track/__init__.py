"""Standing questions: asked again on a schedule, and reported when their answer changes."""
