"""Who may act for a store: programs with keys, and people with logins."""
