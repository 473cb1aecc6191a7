from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("builds", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="build",
            name="chosen_config",
            field=models.TextField(null=True),
        ),
        migrations.AddField(
            model_name="build",
            name="doubted",
            field=models.CharField(default="", max_length=64),
        ),
        migrations.AddField(
            model_name="build",
            name="findings",
            field=models.TextField(default="[]"),
        ),
        migrations.AddField(
            model_name="build",
            name="partial",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="build",
            name="sends_sources",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="build",
            name="settings_config",
            field=models.TextField(default=""),
        ),
        migrations.AddField(
            model_name="build",
            name="standing",
            field=models.TextField(default="{}"),
        ),
        migrations.AddField(
            model_name="build",
            name="tests_failed",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="build",
            name="uncommitted",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="finish",
            name="tests_failed",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="job",
            name="tests_failed",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="job",
            name="unpacked_content",
            field=models.CharField(default="", max_length=32),
        ),
    ]
