"""The rows of a payout report that settle no line: fees, reserves, chargebacks and others."""
