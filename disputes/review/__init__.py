"""What needs a second look: implausible chargebacks, double credits and high rates."""
