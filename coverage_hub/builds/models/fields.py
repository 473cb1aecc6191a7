from typing import Any

from django.db import models
from msgspec import json


class BlobField(models.CharField):  # type: ignore[type-arg]
    """The digest of a Blob, or "". A blob lives as long as one of these names it."""

    def __init__(self) -> None:
        super().__init__(max_length=64, default="")

    def clone(self) -> Any:
        return models.CharField(max_length=64, default="")


def blob_indexes(model: str, *columns: str) -> list[models.Index]:
    """The clean-up uses these to find references to a blob."""
    return [models.Index(fields=[column], name=f"{model}_by_{column}") for column in columns]


def blob_columns(model: type[models.Model]) -> list[str]:
    return [field.name for field in model._meta.fields if isinstance(field, BlobField)]


class _StructField(models.Field):  # type: ignore[type-arg]
    def __init__(self, kind: object, default: object) -> None:
        self._decoder = json.Decoder(kind)
        super().__init__(default=default, null=default is None)

    def get_internal_type(self) -> str:
        return "TextField"

    def from_db_value(self, text: str | None, *_: object) -> object:
        return None if text is None else self._decoder.decode(text)

    def to_python(self, value: object) -> object:
        return self._decoder.decode(value) if isinstance(value, str) else value

    def get_prep_value(self, value: object) -> str | None:
        return None if value is None else json.encode(value).decode()

    def value_to_string(self, row: models.Model) -> Any:
        return self.get_prep_value(self.value_from_object(row))

    def clone(self) -> Any:
        # Migrations see plain text, so that they depend on no type of the engine.
        return models.TextField(default=self.get_prep_value(self.get_default()), null=self.null)


def struct_field(kind: object, default: object = None) -> Any:
    """A value of the engine's, typed in Python and JSON in the database."""
    return _StructField(kind, default)
