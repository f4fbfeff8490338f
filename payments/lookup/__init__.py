"""Finding and reading payments. Nothing here changes one."""
