from importlib import import_module

from django.apps import AppConfig


class MerchantsConfig(AppConfig):
    name = "merchants"

    def import_models(self) -> None:
        super().import_models()
        import_module("merchants.access.second_factor")
