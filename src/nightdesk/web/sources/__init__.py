"""The open web, or the sources that a user names, as a corpus."""
