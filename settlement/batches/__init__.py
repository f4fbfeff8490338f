"""Which sales and refunds are due to be filed, and their batches, parts and lines."""
