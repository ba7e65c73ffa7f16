"""Which paper is meant: requests, identity and look-up services."""
