"""Engine values in and out of the blob table. A digest always names the same bytes, so reads are cached."""

import hashlib
from collections.abc import Iterable
from functools import lru_cache

from django.utils import timezone

from coverage_hub.builds.models import Blob
from coverage_hub.engine import codec
from coverage_hub.engine.account import Account, Lines
from coverage_hub.engine.compare import Patch
from coverage_hub.engine.flaky import Memory
from coverage_hub.engine.listing import Listing
from coverage_hub.engine.packing import Packed, pack
from coverage_hub.engine.report import Report

_CACHED_AT_ONCE = 8


def put(data: bytes) -> str:
    blob = Blob(hashlib.sha256(data).hexdigest(), timezone.now(), data)
    Blob.objects.bulk_create([blob], update_conflicts=True, unique_fields=["digest"], update_fields=["touched_at"])
    return blob.digest


def get(digest: str) -> bytes:
    return bytes(Blob.objects.values_list("data", flat=True).get(digest=digest))


def put_value(value: object) -> str:
    return put(codec.dump(value))


def put_report(report: Report) -> str:
    return put(pack(report))


@lru_cache(maxsize=16)
def packed(digest: str) -> Packed:
    return Packed(get(digest) if digest else pack(Report()))


def packed_many(digests: Iterable[str]) -> dict[str, Packed]:
    """A few come from the cache. Many would only flush it, and are read in batches."""
    wanted = sorted(set(digests))
    if len(wanted) <= _CACHED_AT_ONCE:
        return {digest: packed(digest) for digest in wanted}
    return {digest: Packed(bytes(blob.data)) for digest, blob in Blob.objects.in_bulk(wanted).items()}


def report(digest: str) -> Report:
    return packed(digest).report()


@lru_cache(maxsize=8)
def listing(digest: str) -> Listing:
    return codec.load(get(digest), Listing) if digest else Listing()


@lru_cache(maxsize=8)
def account(digest: str) -> Account:
    return codec.load(get(digest), Account) if digest else Account()


def memory(digest: str) -> Memory:
    return codec.load(get(digest), Memory) if digest else []


def lines(digest: str) -> Lines:
    return codec.load(get(digest), Lines) if digest else {}


def patch(digest: str) -> Patch:
    return codec.load(get(digest), dict[str, list[tuple[int, int]]]) if digest else {}
