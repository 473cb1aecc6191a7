from django.dispatch import Signal

# Sent with `build`, inside the transaction that gave it an upload, a finish call or a result.
# A receiver may write rows, which commit with the change, and must do nothing slow.
build_changed = Signal()

# Sent with `build`, inside the transaction that deletes it and just before it goes.
build_deleted = Signal()

# Sent with `waiver` and `build`, inside the transaction that grants it. The build still has the findings it waives.
waiver_granted = Signal()
