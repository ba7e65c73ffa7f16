"""What a reader may do in a repository. Each tool only reads, and is bounded in time and output."""
