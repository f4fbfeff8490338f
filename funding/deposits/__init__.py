"""Works out what each store is owed on each funding day."""
