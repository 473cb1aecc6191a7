"""Telling teams what happened: signed webhooks and chat hooks."""
