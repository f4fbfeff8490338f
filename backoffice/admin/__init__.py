from backoffice.admin import decisions, exceptions, payments, periods, readers, setup

__all__ = ["decisions", "exceptions", "payments", "periods", "readers", "setup"]
