from funding.admin import deposits, payout_banks, payouts, statements

__all__ = ["deposits", "payout_banks", "payouts", "statements"]
