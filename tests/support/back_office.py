"""The back office of a running Till, filled in over HTTP as a member of staff would fill it in."""

import re
from base64 import b32decode
from html.parser import HTMLParser

import requests
from django_otp.oath import totp

USERNAME, PASSWORD = "operator", "correct horse battery"


class BackOffice:
    def __init__(self, till):
        """Makes the first user, logs in, and sets up the second factor that staff need."""
        till.environment["DJANGO_SUPERUSER_PASSWORD"] = PASSWORD
        till.succeed(
            "createsuperuser", "--noinput", f"--username={USERNAME}", "--email=a@b.example"
        )
        self.url, self.session = f"{till.url}/admin/", requests.Session()
        self.session.trust_env = False  # No proxy.
        self.submit("login/?next=/admin/", username=USERNAME, password=PASSWORD)
        key = b32decode(shown_once(self.session.get(self.url).text))
        self.submit("", code=f"{totp(key):06}")

    def submit(self, path, **typed):
        """Type into a page's form, leave the rest of it as it came, and give the next page.

        A choice is given by its value or by its words. An underscore pair in a name is a hyphen.
        """
        page = self.session.get(self.url + path)
        page.raise_for_status()
        form = _Fields(page.text)
        typed = {name.replace("__", "-"): value for name, value in typed.items()}
        assert typed.keys() <= form.names, f"{path} has only {sorted(form.names)}."
        chosen = {name: form.choices.get((name, value), value) for name, value in typed.items()}
        answer = self.session.post(page.url, form.values | chosen)
        answer.raise_for_status()
        assert not (
            faults := re.findall(r'class="errorlist.*?</(?:ul|span)>', answer.text, re.S)
        ), faults
        return answer.text


def shown_once(page):
    """The new key that a page shows."""
    return re.search("<code>(.*?)</code>", page)[1]


class _Fields(HTMLParser):
    """What a browser would send from an untouched page."""

    def __init__(self, html):
        super().__init__()
        self.names, self.values, self.choices = set(), {}, {}
        self.name = self.option = self.tag = None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        attributes, self.tag = dict(attributes), tag
        value = attributes.get("value") or ""
        if tag == "option":
            self.option = value
            if "selected" in attributes:
                self.values[self.name] = value
        elif tag in ("input", "select", "textarea") and (name := attributes.get("name")):
            self.name = name
            self.names.add(name)
            if "checked" in attributes:
                self.values[name] = value or "on"
            elif tag == "input" and attributes.get("type") not in ("checkbox", "radio", "submit"):
                self.values[name] = value

    def handle_data(self, text):
        if self.tag == "textarea":
            self.values[self.name] = text.strip()
        elif self.tag == "option":
            self.choices[self.name, text.strip()] = self.option

    def handle_endtag(self, tag):
        self.tag = None
