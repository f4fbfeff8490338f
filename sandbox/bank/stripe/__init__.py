"""A pretend Stripe at `/stripe/v1`, written from Stripe's SDK types, fixtures and documentation."""
