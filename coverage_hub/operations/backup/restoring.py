from collections import deque
from collections.abc import Iterable
from typing import IO, Any

from django.apps import apps as current_apps
from django.apps.registry import Apps
from django.core.management import CommandError
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder

from coverage_hub.operations import startup
from coverage_hub.operations.backup import archive, tables
from coverage_hub.repos import schema

# A hub that was only started, or looked at, has these rows.
_NOT_DATA = {
    *("contenttypes.ContentType", "auth.Permission", "sessions.Session"),
    *("operations.HubState", "operations.Heartbeat", "accounts.Link", "accounts.SignInAttempt"),
}


def restore(file: IO[bytes]) -> archive.Header:
    """Load all of a backup into an empty hub, or none of it."""
    header, batches = archive.read(file)
    startup.check_known(header.migrations, "backup")
    startup.applied_migrations()
    schema.migrate()
    _check_empty(current_apps)
    if startup.applied_migrations() != header.migrations:
        _rebuild_schema(header.migrations)
    try:
        _load(tables.as_of(header.migrations), batches)
    except CommandError:
        raise
    except Exception as error:
        deque(batches, maxlen=0)  # If the cause is damage, the checksum at the end will say so.
        raise CommandError(f"The database did not take this backup, so nothing was restored: {error}") from error
    finally:
        schema.migrate()
    return header


def _check_empty(apps: Apps) -> None:
    for model in tables.stored_models(apps):
        if model._meta.label not in _NOT_DATA and model._base_manager.exists():
            raise CommandError(
                f"This hub already has data ({model._meta.label}), and a restore overwrites none. "
                "Point COVERAGE_HUB_DATA at a new folder, or DATABASE_URL at a new database."
            )


def _rebuild_schema(migrations: list[startup.Migration]) -> None:
    """From nothing, as not every migration can run backwards."""
    with connection.schema_editor() as editor:
        for table in connection.introspection.django_table_names(only_existing=True):
            editor.execute(editor.sql_delete_table % {"table": editor.quote_name(table)})
        MigrationRecorder(connection).flush()
    MigrationExecutor(connection).migrate(tables.tips(migrations))


@transaction.atomic
def _load(apps: Apps, batches: Iterable[archive.Rows]) -> None:
    """Foreign keys are checked at the commit, so the order of tables does not matter."""
    models, quote = tables.stored_models(apps), connection.ops.quote_name
    _check_empty(apps)
    with connection.cursor() as cursor:
        for model in models:
            if model._meta.label in _NOT_DATA:
                cursor.execute(f"DELETE FROM {quote(model._meta.db_table)}")
        for rows in batches:
            cursor.executemany(*_insertion(apps, rows))
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)


def _insertion(apps: Apps, rows: archive.Rows) -> tuple[str, list[list[Any]]]:
    """Not `bulk_create`, which would give `auto_now` fields today's date."""
    table, quote = apps.get_model(rows.model)._meta, connection.ops.quote_name
    fields: list[Any] = [table.get_field(name) for name in rows.fields]
    columns, slots = ", ".join(quote(field.column) for field in fields), ", ".join(["%s"] * len(fields))
    values = [
        [field.get_db_prep_save(field.to_python(value), connection) for field, value in zip(fields, row, strict=True)]
        for row in rows.values
    ]
    return f"INSERT INTO {quote(table.db_table)} ({columns}) VALUES ({slots})", values
