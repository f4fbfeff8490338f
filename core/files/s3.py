"""The file store on S3."""

from typing import Any

from botocore.exceptions import ClientError
from storages.backends.s3 import S3Storage


class CreateOnlyS3Storage(S3Storage):  # type: ignore[misc]
    """A bucket in which an object is never replaced. The service must support If-None-Match."""

    max_memory_size = 2**20

    def _save(self, name: str, content: Any) -> str:
        content.seek(0)
        try:
            self.bucket.Object(self._normalize_name(name)).put(Body=content.file, IfNoneMatch="*")
        except ClientError as error:
            if error.response["ResponseMetadata"]["HTTPStatusCode"] == 412:
                raise FileExistsError(name) from error
            raise
        return name

    def replace(self, name: str, content: bytes) -> None:
        """The one exception, for `core.witness`."""
        self.bucket.Object(self._normalize_name(name)).put(Body=content)
