"""Installs the project's pinned tools into a cache folder, with nothing but Python 3.10 or later."""
