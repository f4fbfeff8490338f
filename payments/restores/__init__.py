"""Payments that a restored database has forgotten, and requests that repeat them."""
