"""PostgreSQL: statements, locks, timeouts, rows that queue work, and the backend."""
