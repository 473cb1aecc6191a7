"""Release 0.1.0 had these here."""

from coverage_hub.actions import Action, Subject, page

__all__ = ["Action", "Subject", "page"]
