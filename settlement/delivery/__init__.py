"""Gets a file to its bank exactly once. Funding sends its payout files the same way."""
