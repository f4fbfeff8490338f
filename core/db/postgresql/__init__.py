"""Django's PostgreSQL backend, with batches, timeouts and a pool that outlasts a restart."""
