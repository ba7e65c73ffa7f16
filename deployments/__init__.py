"""What is deployed, and the processes that run it."""
