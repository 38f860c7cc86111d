"""Labelled recordings as commands take them: read, mapped, checked and shown."""
