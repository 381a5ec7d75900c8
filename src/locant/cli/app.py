"""The `locant` command: its verbs, and how it ends."""

import logging
import os
import sys
from typing import Annotated

from cyclopts import App, Parameter

from locant.errors import LocantError
from locant.progress import log

# Each verb is `def VERB` in `locant.cli.VERB`, imported only when it runs, which keeps `--help` quick.
VERBS = {
    "predict": "Estimate a place for every user or post.",
    "train": "Learn a model from geotagged posts.",
    "evaluate": "Score models against geotags, and compare them.",
    "count": "Count users or posts by place, with intervals.",
    "map": "Draw one subject's belief, or write its likeliest region.",
    "convert": "Write any supported input as locant's table.",
    "inspect": "Describe an input before you train on it.",
    "tune": "Search a model's settings on held-out data.",
    "export": "Write a copy of a model that is safer to share.",
    "serve": "Answer over HTTP, with a page to try.",
    "synth": "Write an invented archive for trials.",
}

app = App(
    name="locant",
    help="Estimate where social-media users live and where posts were written, with honest uncertainty.",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)
for position, (verb, summary) in enumerate(VERBS.items()):
    app.command(f"locant.cli.{verb}:{verb}", name=verb, help=summary, sort_key=position)


@app.meta.default
def _run(
    *words: Annotated[str, Parameter(show=False, allow_leading_hyphen=True)],
    quiet: Annotated[bool, Parameter(name=["--quiet", "-q"], help="Show only warnings and errors.")] = False,
) -> None:
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.WARNING if quiet else logging.INFO)
    app(words)


def main() -> None:
    try:
        app.meta()
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes standard output again on exit, and would report the closed pipe a second time.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        sys.exit(130)
    except (LocantError, OSError) as error:
        sys.exit(f"locant: {error}")
