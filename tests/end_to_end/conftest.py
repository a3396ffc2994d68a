"""Fixtures that several files share."""

from trials import case, checkpoint  # noqa: F401
