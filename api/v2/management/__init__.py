"""Whatever the management pages can do, for a personal token."""
