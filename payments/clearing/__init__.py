"""What settlement and disputes may do to a payment after its capture."""
