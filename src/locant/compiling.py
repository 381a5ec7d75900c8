"""Explain the pause of a first run. Importing this is enough."""

from numba.core import event

from locant.progress import log


class _Notice(event.Listener):
    given = False

    def on_start(self, _: event.Event) -> None:
        if not self.given:
            self.given = True
            log.info("Compiling for this machine. Later runs skip this.")

    def on_end(self, _: event.Event) -> None:
        pass


event.register("numba:compile", _Notice())
