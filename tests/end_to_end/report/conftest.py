"""Fixtures of the tests of pages."""

from browser import browser, show  # noqa: F401
