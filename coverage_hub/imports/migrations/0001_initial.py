import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("repos", "0002_token_scope"),
    ]

    operations = [
        migrations.CreateModel(
            name="Cursor",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "service",
                    models.CharField(choices=[("codecov", "Codecov"), ("coveralls", "Coveralls")], max_length=10),
                ),
                ("address", models.TextField()),
                ("newest_at", models.DateTimeField(null=True)),
                ("page", models.PositiveIntegerField(default=0)),
                ("last_commit", models.TextField(default="")),
                ("last_at", models.DateTimeField(null=True)),
                ("complete_until", models.DateTimeField(null=True)),
                (
                    "repository",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="import_cursors",
                        to="repos.repository",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("repository", "address"), name="one_cursor_per_list")],
            },
        ),
        migrations.CreateModel(
            name="ImportedPoint",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "service",
                    models.CharField(choices=[("codecov", "Codecov"), ("coveralls", "Coveralls")], max_length=10),
                ),
                ("commit", models.CharField(max_length=64)),
                ("branch", models.CharField(max_length=255)),
                ("at", models.DateTimeField()),
                ("percent", models.FloatField()),
                ("covered_lines", models.PositiveIntegerField(null=True)),
                ("relevant_lines", models.PositiveIntegerField(null=True)),
                (
                    "repository",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="imported_points",
                        to="repos.repository",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        fields=["repository", "at", "id", "branch", "service", "percent"], name="point_by_date"
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("repository", "commit", "branch", "service"), name="one_point_per_commit"
                    )
                ],
            },
        ),
    ]
