"""HTTP: fetching pages safely, search services, and polite calls to APIs."""
