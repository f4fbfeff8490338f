from django.apps import AppConfig, apps
from django.db.models.signals import post_migrate

from backoffice import roles


class BackofficeConfig(AppConfig):
    name = "backoffice"

    def ready(self) -> None:
        # Every permission that a role needs exists by the time that the last of these is done.
        *_, last = (each for each in apps.get_app_configs() if each.label in roles.READ_BY_ALL)
        post_migrate.connect(roles.make_groups, sender=last)
