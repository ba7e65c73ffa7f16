"""The one research loop's steps: plan, gather, assess, write, verify."""
