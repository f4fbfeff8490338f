"""Money, ids, and what apps share of the database, the API, pages and files. No business rules."""
