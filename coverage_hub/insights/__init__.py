"""A lead's views: where coverage is falling, across repositories and teams, and what to test first."""
