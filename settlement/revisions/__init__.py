"""An acquirer answers a line again, posts another amount, or posts a second copy."""
