"""The local Prefect server, managed without importing Prefect."""
