"""Money: caps, reservations, the journal of paid calls, and the spend file."""
