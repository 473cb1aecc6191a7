from django.apps.registry import Apps
from django.db import migrations
from django.utils import timezone


def refresh_all(apps: Apps, _: object) -> None:
    refresh, now = apps.get_model("insights", "Refresh"), timezone.now()
    repositories = apps.get_model("repos", "Repository").objects.values_list("pk", flat=True)
    refresh.objects.bulk_create((refresh(repository_id=pk, due_at=now) for pk in repositories), batch_size=500)


class Migration(migrations.Migration):
    dependencies = [("insights", "0001_initial")]

    operations = [migrations.RunPython(refresh_all, migrations.RunPython.noop)]
