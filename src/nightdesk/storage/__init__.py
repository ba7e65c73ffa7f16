"""Safe files, the database, and leases that hold across processes."""
