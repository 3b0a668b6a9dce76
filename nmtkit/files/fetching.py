"""Fetching a URL to a file, going on from where an earlier try stopped."""

import hashlib
import logging
from pathlib import Path

import filelock
import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry, exceptions

from nmtkit.errors import NmtkitError
from nmtkit.files.atomic import naming_failures
from nmtkit.host import progress

log = logging.getLogger(__name__)

_RETRY = Retry(
    total=6,
    connect=2,
    read=3,
    other=0,
    status_forcelist=(408, 429, 500, 502, 503, 504),
    backoff_factor=1,
    retry_after_max=300,
    raise_on_status=False,
)
# ManyThings refuses clients that do not name themselves as a browser would. Ranges count unencoded bytes.
_HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; nmtkit)", "Accept-Encoding": "identity"}


def fetch(url: str, path: Path, checksum: str | None = None) -> Path:
    """`path`, fetched unless it is there already. `checksum` is as in sha256:d79c…"""
    with naming_failures(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(path.with_name(f".{path.name}.lock")):
            if not (path.exists() and _matches(path, checksum)):
                transfer = _Transfer(url, path)
                transfer.complete()
                try:
                    if not _matches(transfer.part, checksum):
                        raise NmtkitError(f"{url}: the checksum does not match")
                    transfer.part.replace(path)
                finally:
                    transfer.discard()
    return path


def _matches(path: Path, checksum: str | None) -> bool:
    if checksum is None:
        return True
    algorithm, _, expected = checksum.partition(":")
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest() == expected


class _Transfer:
    def __init__(self, url: str, path: Path) -> None:
        self.part = path.with_name(f".{path.name}.part")
        self._version = path.with_name(f".{path.name}.version")  # by which the server tells that its file changed
        self._url, self._name, self._can_resume = url, path.name, True

    def complete(self) -> None:
        """The session retries a request until its answer starts, and this loop an answer that breaks off."""
        retry = _RETRY
        with requests.Session() as session:
            for scheme in ("http://", "https://"):
                session.mount(scheme, HTTPAdapter(max_retries=_RETRY))
            while True:
                try:
                    return self._receive(self._request(session))
                except requests.RequestException as error:
                    raise self._failure(str(error)) from error
                except exceptions.HTTPError as error:
                    try:
                        retry = retry.increment("GET", error=error)
                    except exceptions.MaxRetryError:
                        raise self._failure("the connection keeps breaking") from error
                    log.info(f"{self._url} broke off; trying again")
                    retry.sleep()

    def discard(self) -> None:
        self.part.unlink(missing_ok=True)
        self._version.unlink(missing_ok=True)

    def _held(self) -> int:
        return self.part.stat().st_size if self.part.exists() else 0

    def _request(self, session: requests.Session) -> requests.Response:
        headers, held = dict(_HEADERS), self._held()
        if held:
            headers["Range"] = f"bytes={held}-"
            if self._version.exists() and (version := self._version.read_text()):
                headers["If-Range"] = version
        response = session.get(self._url, headers=headers, stream=True, timeout=60)
        follows_on = response.headers.get("Content-Range", "").startswith(f"bytes {held}-")
        if held and response.status_code in (206, 416) and not follows_on:
            response.close()
            self.discard()
            return self._request(session)
        if not response.ok:
            raise NmtkitError(f"cannot download {self._url}: the server says {response.status_code} {response.reason}")
        return response

    def _receive(self, response: requests.Response) -> None:
        headers, is_rest = response.headers, response.status_code == 206
        self._can_resume = is_rest or headers.get("Accept-Ranges") == "bytes"
        if not is_rest:
            self.discard()
            tag = headers.get("ETag", "")  # If-Range takes no weak one
            self._version.write_text(tag if tag.startswith('"') else headers.get("Last-Modified", ""))
        held, coming = self._held(), response.raw.length_remaining
        shape = {"initial": held, "total": coming and held + coming, "unit": "B", "unit_scale": True}
        with response, self.part.open("ab") as file, progress.bar(desc=self._name[-30:], **shape) as bar:
            while chunk := response.raw.read1(1 << 16):
                bar.update(file.write(chunk))

    def _failure(self, cause: str) -> NmtkitError:
        if not self._can_resume:
            self.discard()
        advice = f"; the same command goes on from byte {self._held():,}" if self._held() else ""
        return NmtkitError(f"cannot download {self._url}: {cause}{advice}")
