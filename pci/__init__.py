"""What keeps card numbers out of Till. It is the lowest row, so that even `core` can use it."""
