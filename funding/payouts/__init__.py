"""The operator pays the stores: bank accounts, payout files, withdrawals and returns."""
