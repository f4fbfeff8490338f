"""Settings. Those that an operator may change come from the environment.

See docs/reference/settings.md.
"""

from datetime import timedelta
from ipaddress import ip_network
from os import environ
from pathlib import Path
from urllib.parse import urlsplit

import dj_email_url
import django_stubs_ext
from django.core.exceptions import ImproperlyConfigured

from config import databases

django_stubs_ext.monkeypatch()


def _list(name: str) -> list[str]:
    return environ.get(name, "").replace(",", " ").split()


BASE_DIR = Path(__file__).resolve().parent.parent
TILL_HOME = Path(environ["TILL_HOME"])

DEBUG = False
SECRET_KEY = environ["TILL_SECRET_KEY"]
ENCRYPTION_KEYS = _list("TILL_ENCRYPTION_KEYS")
INTERNAL_TOKEN = environ["TILL_INTERNAL_TOKEN"]

ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *_list("TILL_HOST")]
PUBLIC_URL = environ.get("TILL_PUBLIC_URL", "").rstrip("/")
if PUBLIC_URL:
    ALLOWED_HOSTS.append(urlsplit(PUBLIC_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
TRUSTED_PROXIES = tuple(map(ip_network, ["127.0.0.0/8", "::1", *_list("TILL_TRUSTED_PROXIES")]))
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
if PUBLIC_URL.startswith("https:"):
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = urlsplit(PUBLIC_URL).netloc
    # Only pages are redirected. Registers, probes and internal callers would not follow.
    SECURE_REDIRECT_EXEMPT = [r"^(?!(admin|portal|docs)(/|$)|$)"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    # Preloading binds a whole domain for years, so it is for the domain's owner to ask for.
    SILENCED_SYSTEM_CHECKS = ["security.W021"]
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        **{name: ["'none'"] for name in ("default-src", "base-uri", "frame-ancestors")},
        **{f"{kind}-src": ["'self'"] for kind in ("script", "style", "font", "connect")},
        "img-src": ["'self'", "data:"],
        "form-action": ["'self'"],
    }
}

# A customer is standing at the counter; registers commonly give up after 30 s.
BANK_DEADLINE = timedelta(seconds=float(environ.get("TILL_BANK_DEADLINE", 10)))
# No call to a bank begins later than this in a request. It leaves time for a sale's two calls.
CALL_DEADLINE = BANK_DEADLINE + timedelta(seconds=10)
# The same for a page, whose action may make many calls. Proxies commonly give up after a minute.
PAGE_DEADLINE = timedelta(seconds=60)
# For a request's body, or each 64 KiB of a large one.
BODY_TIMEOUT = timedelta(seconds=10)
# How long a request waits for a lock, and how long at a time. See core/db/locks.py.
LOCK_TIMEOUT = timedelta(seconds=3)
LOCK_TURN = timedelta(milliseconds=250)
# After this long without a word, PostgreSQL may have stalled. See core/db/timeouts.py.
DATABASE_SILENCE = timedelta(seconds=5)
BACKGROUND_DATABASE_SILENCE = timedelta(seconds=30)
# A register that has not come back for its unanswered hold by now has lost its customer.
ABANDON_AFTER = timedelta(minutes=2)
# How long a reader waits for a customer's card before Till stops the checkout.
CHECKOUT_LIFE = timedelta(minutes=3)
# Recovery's first wait, which leaves the register time to repeat its own request.
RECOVERY_DELAY = timedelta(seconds=5)
# How soon a part that waits for its receipt is looked at again, and the base of its back-off.
NIGHT_POLL = timedelta(seconds=30)
# Time enough to store or upload the largest part. A dead worker's job waits this long.
NIGHT_LEASE = timedelta(minutes=5)
# Enough to keep a file, and the transaction that claims it, to a bounded size.
PART_MAX_LINES = 100_000
RESULT_CHUNK_LINES = 5000
# About ten times the result of the largest part.
MAX_FILE_BYTES = 64 * 2**20
# A webhook, or a form without its files. Each form is searched for card numbers before any login.
DATA_UPLOAD_MAX_MEMORY_SIZE = 512 * 2**10
# A busy register sends a few requests a minute.
KEY_RATE = int(environ.get("TILL_KEY_RATE", 100))
WEBHOOK_ALLOWED_NETWORKS = [ip_network(each) for each in _list("TILL_WEBHOOK_ALLOWED_NETWORKS")]
WEBHOOK_DEADLINE = timedelta(seconds=10)

INSTALLED_APPS = [
    "unfold",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_celery_beat",
    "django_otp",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "pgtrigger",
    "core",
    "merchants",
    "worklist",
    "ledger",
    "webhooks",
    "acquirers",
    "payments",
    "settlement",
    "disputes",
    "inbox",
    "funding",
    "corrections",
    "reports",
    "backoffice",
    "portal",
    "operations",
]
MIDDLEWARE = [
    "operations.middleware.Observe",
    "portal.security.believe_only_proxies",
    "django.middleware.security.SecurityMiddleware",
    "portal.security.ContentPolicy",
    "config.middleware.apply_timeouts",
    "config.middleware.require_whole_body",
    "config.screening.refuse_hopeless_requests",
    "config.middleware.skip_the_pages_middleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django_otp.middleware.OTPMiddleware",
    "portal.security.AskForSecondFactor",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "config.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [BASE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["core.filters", "django.templatetags.tz"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]

_database = databases.from_url(
    environ.get("DATABASE_URL") or "postgresql:///till",
    variable="DATABASE_URL",
    among_several="read-write",
    # A server that has vanished is given up within seconds, where TCP would take minutes.
    connect_timeout=2,
    tcp_user_timeout=5000,
    keepalives_idle=2,
    keepalives_interval=1,
)
_database["OPTIONS"]["pool"] = {
    "min_size": 1,
    "max_size": int(environ.get("TILL_POOL_SIZE", 10)),
    "timeout": 1,
    # The pool backs off as it reconnects. Starting afresh finds a restarted server sooner.
    "reconnect_timeout": 2,
}
DATABASES = {"default": _database}
PREPARES_STATEMENTS = environ.get("TILL_PREPARED_STATEMENTS") != "off"
if "REPLICA_URL" in environ:
    DATABASES["replica"] = databases.from_url(
        environ["REPLICA_URL"], variable="REPLICA_URL", among_several="standby", connect_timeout=10
    )
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

STORAGES = {
    "default": {
        "BACKEND": "core.files.storage.CreateOnlyStorage",
        "OPTIONS": {"location": TILL_HOME / "files"},
    },
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if "TILL_FILES_URL" in environ:
    _files = urlsplit(environ["TILL_FILES_URL"])
    if _files.scheme != "s3":
        raise ImproperlyConfigured("TILL_FILES_URL must look like s3://bucket/prefix.")
    STORAGES["default"] = {
        "BACKEND": "core.files.s3.CreateOnlyS3Storage",
        "OPTIONS": {"bucket_name": _files.netloc, "location": _files.path.strip("/")},
    }
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

AUTH_USER_MODEL = "merchants.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "portal:login"
LOGIN_REDIRECT_URL = "portal:home"
STAFF_NEED_SECOND_FACTOR = True

AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = AXES_ENABLE_RETRY_AFTER_HEADER = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = AXES_ENABLE_ADMIN = AXES_VERBOSE = False
AXES_HANDLER = "portal.throttling.Handler"
AXES_LOCKOUT_PARAMETERS = "portal.throttling.counted_by"
AXES_USERNAME_CALLABLE = "portal.throttling.name"
AXES_USERNAME_FORM_FIELD = "username"
AXES_CLIENT_IP_CALLABLE = "portal.throttling.address"
AXES_LOCKOUT_TEMPLATE = "429.html"

globals().update(dj_email_url.config("TILL_EMAIL_URL", default=f"file:///{TILL_HOME / 'mail'}"))
if globals()["EMAIL_BACKEND"] == "django.core.mail.backends.smtp.EmailBackend":
    EMAIL_BACKEND = "core.mail.EmailBackend"
EMAIL_TIMEOUT = 30
DEFAULT_FROM_EMAIL = environ.get("TILL_EMAIL_FROM", "till@localhost")

TIME_ZONE = "UTC"
USE_I18N = False
FORMAT_MODULE_PATH = "config.formats"

UNFOLD = {
    "SITE_TITLE": "Till",
    "SITE_HEADER": "Till back office",
    "SITE_URL": None,
    "DASHBOARD_CALLBACK": "backoffice.board.add_to",
    "STYLES": ["/static/core/shared.css", "/static/backoffice/backoffice.css"],
    "SCRIPTS": ["/static/core/once.js", "/static/core/live.js"],
    "SIDEBAR": {"show_all_applications": True, "navigation": "backoffice.navigation.sidebar"},
}

REST_FRAMEWORK = {
    "DEFAULT_SCHEMA_CLASS": "core.api.openapi.Schema",
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "core.api.negotiation.AlwaysJson",
    "EXCEPTION_HANDLER": "core.api.views.handle_exception",
    "UNAUTHENTICATED_USER": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Till",
    "VERSION": "1",
    "DESCRIPTION": "Amounts are integers of minor units. Times are RFC 3339 in UTC.",
    "TAGS": [
        {"name": "Taking a payment", "description": "Hold, then capture or cancel; or one call."},
        {"name": "Refunds", "description": "Give back some or all of a sale."},
        {"name": "Finding a payment", "description": "By id, by store or by idempotency key."},
    ],
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
    "POSTPROCESSING_HOOKS": [],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
}

CELERY_BROKER_URL = environ.get("BROKER_URL")
CELERY_BEAT_SCHEDULER = "config.beat:Scheduler"
CELERY_TASK_IGNORE_RESULT = True
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "core.logs.json_lines"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    # Django logs the path of each 4xx, and a mistyped path may hold a card number.
    "loggers": {
        "till.requests": {"level": "INFO"},
        "acquirers.reader_assignments": {"level": "INFO"},
        "django": {"handlers": []},
        "django.request": {"level": "ERROR"},
        "psycopg.pool": {"level": "ERROR"},
        "paramiko": {"level": "CRITICAL"},
    },
}
