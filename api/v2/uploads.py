"""Everything that CI writes."""

import io
import tarfile
from collections.abc import Iterator
from typing import Any, TypeVar

from django.conf import settings
from django.shortcuts import get_object_or_404
from rest_framework.request import Request
from rest_framework.serializers import BooleanField, CharField, FileField, IntegerField, ListField

from api.grants import check_amends
from api.v2 import results_key
from api.v2.authentication import grant_of, viewer_of
from api.v2.errors import validated
from api.v2.forms import CheckForm, FinishForm, RunForm, SkipForm, SourcesForm, UploadForm
from api.v2.routes import MULTIPART, reads, writes
from api.v2.serializers import ReceiptSerializer, Serializer
from coverage_hub.builds import facts, intake, process, trees
from coverage_hub.builds.models import Upload
from coverage_hub.builds.submission import Origin
from coverage_hub.engine.errors import InputError
from coverage_hub.engine.formats.inflate import inflate
from coverage_hub.engine.formats.json_document import decode
from coverage_hub.engine.listing import blob_id
from coverage_hub.repos.models import Repository

F = TypeVar("F", bound=RunForm)


class OfferForm(Serializer):
    paths = FileField(required=False, help_text="A JSON list, plain or gzipped, of the files that the reports name.")
    last = BooleanField(default=False, help_text="The client is leaving, so the hub must not wait for more sources.")


class FirstReceiptSerializer(ReceiptSerializer):
    """What became of an upload so far."""

    results_key = CharField(
        allow_null=True, help_text=f"With `tests`. In the header `{results_key.HEADER}`, it shows their messages."
    )

    def to_representation(self, received: intake.Received) -> dict[str, Any]:
        key = received.results and results_key.issue(received.results)
        return {**ReceiptSerializer(received.upload).data, "results_key": key}


class StoredSerializer(Serializer):
    stored = IntegerField(help_text="Files that were wanted and new.")


class EndedSerializer(Serializer):
    builds = ListField(child=IntegerField(), help_text="The ids of the builds concerned.")


class DestinationSerializer(Serializer):
    repo = CharField(help_text="The slug of the repository that the upload would go to.")
    listed = ListField(child=CharField(), help_text="The `commits` whose file lists the hub has.")
    digested = ListField(child=CharField(), help_text="The `commits` whose code digests the hub has.")


@writes("Upload reports", FirstReceiptSerializer, UploadForm, parsers=MULTIPART)
def create_upload(request: Request) -> intake.Received:
    """The upload is stored when the reply comes, and is read soon after. Sending it twice counts once."""
    form, repository, origin = _admitted(request, UploadForm)
    return intake.receive(repository, origin, form.submission())


@writes("Check before uploading", DestinationSerializer, CheckForm, status=200)
def check_upload(request: Request) -> dict[str, object]:
    """Refuses the token or the configuration as an upload would, and says what need not be sent. It makes no build."""
    form, repository, _ = _admitted(request, CheckForm)
    asked = form.asked()
    listed = trees.listed(repository, asked).values_list("commit", flat=True)
    digested = repository.commits.filter(sha__in=asked).exclude(code_digest="").values_list("sha", flat=True)
    return {"repo": repository.slug, "listed": sorted(set(listed)), "digested": sorted(digested)}


@reads("Get a receipt", ReceiptSerializer)
def get_upload(request: Request, upload_id: int) -> Upload:
    """Ask again while its `state` is `pending`."""
    uploads = Upload.objects.filter(repository__in=viewer_of(request).readable())
    return get_object_or_404(uploads.select_related("build"), pk=upload_id)


@writes("Offer sources", ReceiptSerializer, OfferForm, status=200, parsers=MULTIPART)
def offer_sources(request: Request, upload_id: int) -> Upload:
    """While the upload is `pending`, sets its `wanted_sources` to the files that the hub lacks. Later it only reads."""
    upload = _amendable(request, upload_id)
    fields = validated(OfferForm(data=request.data)).validated_data
    listed = inflate(fields["paths"].read(), settings.LIMITS) if "paths" in fields else b"[]"
    process.note_offer(upload, decode(listed, list[str], "`paths` field"), last=fields["last"])
    upload.refresh_from_db()
    return upload


@writes("Send sources", StoredSerializer, SourcesForm, status=200, parsers=MULTIPART)
def send_sources(request: Request, upload_id: int) -> dict[str, int]:
    """Send the files in the receipt's `wanted_sources`. The hub identifies them by content, not by name."""
    upload = _amendable(request, upload_id)
    fields = validated(SourcesForm(data=request.data)).validated_data
    wanted = set(upload.wanted_sources.values())
    sent = _members(fields["sources"].read())
    stored = facts.learn_sources(upload.build, (content for content in sent if blob_id(content) in wanted))
    process.note_sources(upload, last=fields["last"])
    return {"stored": stored}


@writes("Finish a parallel build", EndedSerializer, FinishForm)
def finish(request: Request) -> dict[str, list[int]]:
    """Ends the builds of a `run`, or else of a `commit`. If there is none yet, the call is kept for it."""
    form, repository, origin = _admitted(request, FinishForm)
    failed = form.validated_data["tests_failed"]
    builds = intake.finish(repository, origin, form.facts(), form.flags(), tests_failed=failed)
    return {"builds": [build.pk for build in builds]}


@writes("Skip a commit", EndedSerializer, SkipForm)
def skip(request: Request) -> dict[str, list[int]]:
    """Passes a commit that ran no tests, so that a required status does not block it."""
    form, repository, origin = _admitted(request, SkipForm)
    return {"builds": [intake.skip(repository, origin, form.facts()).pk]}


def _admitted(request: Request, form_class: type[F]) -> tuple[F, Repository, Origin]:
    grant = grant_of(request)  # Before the body is read.
    form = validated(form_class(data=request.data))
    slug = form.validated_data["repo"] or request.query_params.get("repo", "")
    return form, *grant.admit(slug, form.origin())


def _amendable(request: Request, upload_id: int) -> Upload:
    grant = grant_of(request)
    upload = get_object_or_404(Upload, pk=upload_id, repository__in=Repository.objects.filter(grant.repositories))
    check_amends(grant, upload.build)
    return upload


def _members(archive: bytes) -> Iterator[bytes]:
    try:
        with tarfile.open(fileobj=io.BytesIO(inflate(archive, settings.LIMITS)), mode="r:") as tar:
            for count, member in enumerate(tar, 1):
                settings.LIMITS.check("files", count)
                plain = member.isfile() and not member.issparse() and member.size <= settings.LIMITS.source_bytes
                if plain and (file := tar.extractfile(member)):
                    yield file.read()
    except tarfile.TarError as error:
        raise InputError("invalid_field", f"`sources` is not a gzipped tar file: {error}.") from error
