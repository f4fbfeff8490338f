"""Secrets that Till must read back are stored encrypted. Those it only compares are hashed."""

import hashlib
from functools import lru_cache
from typing import Any

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings
from django.db import models


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _cipher(*keys: str) -> MultiFernet:
    return MultiFernet([Fernet(key) for key in keys])


@lru_cache(maxsize=1024)  # Each tap reads its acquirer's secrets.
def _decrypted(value: str, *keys: str) -> str:
    return _cipher(*keys).decrypt(value).decode()


class EncryptedField(models.TextField[str, str]):
    """Written with the first of ENCRYPTION_KEYS and read with any. It cannot be searched."""

    def get_prep_value(self, value: str) -> str:
        return _cipher(*settings.ENCRYPTION_KEYS).encrypt(value.encode()).decode()

    def from_db_value(self, value: str | None, expression: Any, connection: Any) -> str | None:
        return None if value is None else _decrypted(value, *settings.ENCRYPTION_KEYS)


def can_decrypt(value: str) -> bool:
    try:
        _cipher(*settings.ENCRYPTION_KEYS).decrypt(value)
    except InvalidToken:
        return False
    return True


def encrypted_fields(model: type[models.Model]) -> list[str]:
    return [each.name for each in model._meta.fields if isinstance(each, EncryptedField)]
