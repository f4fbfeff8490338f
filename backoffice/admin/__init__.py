from backoffice.admin import exceptions, payments, periods, readers, setup

__all__ = ["exceptions", "payments", "periods", "readers", "setup"]
