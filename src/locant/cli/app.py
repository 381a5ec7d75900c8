"""The `locant` command: its verbs, and how it ends."""

import atexit
import gc
import logging
import os
import sys
from pkgutil import resolve_name
from typing import Annotated, Literal

from cyclopts import App, Parameter

from locant.errors import LocantError
from locant.progress import log

# Each is `def VERB` in `locant.cli.VERB`, which imports its job only when it runs, so that `--help` stays quick.
VERBS = ["predict", "train", "evaluate", "count", "map", "convert", "inspect", "tune", "export", "serve", "synth"]

app = App(
    name="locant",
    help="Estimate where social-media users live and where posts were written, with honest uncertainty.",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)
for position, verb in enumerate(VERBS):
    app.command(resolve_name(f"locant.cli.{verb}:{verb}"), sort_key=position)


@app.command(sort_key=len(VERBS))
def completion(shell: Literal["bash", "zsh", "fish"], /) -> None:
    """Print a script that completes commands and options in your shell.

    Example: `locant completion bash > ~/.local/share/bash-completion/completions/locant`
    """
    print(app.generate_completion(prog_name="locant", shell=shell))


@app.meta.default
def _run(
    *words: Annotated[str, Parameter(show=False, allow_leading_hyphen=True)],
    quiet: Annotated[bool, Parameter(name=["--quiet", "-q"], help="Show only warnings and errors.")] = False,
) -> None:
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.WARNING if quiet else logging.INFO)
    app(words)


def main() -> None:
    # On Windows a pipe would otherwise get a code page, in which most place names cannot be written.
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    # The libraries' modules are most of the objects, and never garbage. Going through them is a tenth of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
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
