"""A page to drop photos on. Running it needs the `app` extra."""

from .server import RunningApp, launch

__all__ = ["RunningApp", "launch"]
