"""Where the app listens."""

import dataclasses

from ..support.errors import InputError
from ..support.options import Options, Range, option


@dataclasses.dataclass(frozen=True)
class Listening(Options):
    host: str = option("127.0.0.1", "the address to listen on; 0.0.0.0 lets your network in")
    port: int | None = option(None, "the port, if not the first free from 7860", Range(1, 65_535))
    share: bool = option(False, "also get a public link, through Gradio's servers")
    browser: bool = option(False, "open the page in your browser")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.host.strip():  # it would mean every address
            raise InputError("host is empty, and must be an address such as 127.0.0.1")
