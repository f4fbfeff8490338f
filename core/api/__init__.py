"""What every API view shares: strict input, exact output, and problems."""
