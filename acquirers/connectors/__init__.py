"""Till's own connectors, one for each protocol, and the HTTP and TLS that they share."""
