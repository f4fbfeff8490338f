"""An archive's objects in an S3 bucket. The usual AWS_* variables say where, and as whom."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from stack.archive.errors import Missing, Unreachable

# `till up` waits for the archive's first answer, so an outage must show soon.
PATIENCE = Config(
    connect_timeout=3, read_timeout=10, retries={"mode": "standard", "total_max_attempts": 2}
)
DELETIONS_AT_ONCE = 8


class S3Storage:
    def __init__(self, url: str) -> None:
        self.url, parts = url, urlsplit(url)
        self.bucket, self.prefix = parts.netloc, f"{parts.path.strip('/')}/".lstrip("/")
        with self._reaching():
            self.client = boto3.Session().client("s3", config=PATIENCE)

    def put(self, name: str, content: bytes) -> None:
        with self._reaching():
            self.client.put_object(Bucket=self.bucket, Key=self.prefix + name, Body=content)

    def get(self, name: str) -> bytes:
        with self._reaching():
            try:
                answer = self.client.get_object(Bucket=self.bucket, Key=self.prefix + name)
            except self.client.exceptions.NoSuchKey:
                raise Missing(f"s3://{self.bucket}/{self.prefix}{name} is missing.") from None
            return bytes(answer["Body"].read())

    def names(self, folder: str) -> list[str]:
        return self._list(folder, "Contents", "Key")

    def folders(self, folder: str) -> list[str]:
        return [each[:-1] for each in self._list(folder, "CommonPrefixes", "Prefix", Delimiter="/")]

    def delete(self, names: Iterable[str]) -> None:
        def delete_one(name: str) -> None:
            self.client.delete_object(Bucket=self.bucket, Key=self.prefix + name)

        with self._reaching(), ThreadPoolExecutor(DELETIONS_AT_ONCE) as pool:
            list(pool.map(delete_one, names))

    def _list(self, folder: str, section: str, field: str, **options: Any) -> list[str]:
        prefix, lister = f"{self.prefix}{folder}/", self.client.get_paginator("list_objects_v2")
        with self._reaching():
            pages = lister.paginate(Bucket=self.bucket, Prefix=prefix, **options)
            found = [each[field] for page in pages for each in page.get(section, ())]
        return [each.removeprefix(prefix) for each in found if each != prefix]

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except (BotoCoreError, ClientError, ValueError) as error:
            raise Unreachable(f"The archive at {self.url} cannot be used ({error}).") from error
