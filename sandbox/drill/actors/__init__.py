"""The registers, customers and staff who play the script."""
