"""Gets the reports of acquirers that settle by themselves, and works out whom they pay."""
