"""Arguments and output. The only plain code that may reach Prefect, and lazily."""
