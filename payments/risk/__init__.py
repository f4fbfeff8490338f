"""What stops a call before it is sent, and what flags a sale afterwards."""
