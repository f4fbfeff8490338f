"""A member of staff at the back office's lists, and a bank that collects early."""

import urllib3

from tests.support.factories import UserFactory


class Clerk:
    def __init__(self, client, user=None):
        self.client, self.user = client, user or UserFactory(is_staff=True, is_superuser=True)

    def post(self, path, **form):
        self.client.force_login(self.user)
        return self.client.post(f"/admin/{path}/", form, follow=True)

    def does(self, action, record, **answers):
        """Gives the page that follows."""
        return self._act(action, record, confirmed=1, reason="Rang the bank.", **answers).text

    def downloads(self, file):
        """Gives the bytes, or the page that says why not."""
        response = self._act("download", file)
        return response.getvalue() if response.streaming else response.text

    def _act(self, action, record, **form):
        path = f"{record._meta.app_label}/{record._meta.model_name}"
        return self.post(path, action=action, _selected_action=record.pk, **form)


def collect_early(banks):
    response = urllib3.request("POST", f"{banks.sandbox_url}/sftp", json={"collects_early": True})
    assert response.status == 200
