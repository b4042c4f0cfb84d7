"""A progress bar that appears only on long work."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

QUIET_SECONDS = 2.0


@contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Yields a function that adds to the work done. Short work never imports tqdm."""
    show_at = time.monotonic() + QUIET_SECONDS
    done = 0.0
    update: Callable[[float], object] | None = None

    def advance(amount: float) -> None:
        nonlocal done, update
        done += amount
        if update:
            update(amount)
        elif time.monotonic() > show_at:
            from tqdm import tqdm

            layout = "{l_bar}{bar}| {elapsed}<{remaining}" if total else None
            bar = tqdm(desc=description, total=total, initial=done, leave=False, bar_format=layout)
            update = stack.enter_context(bar).update

    with ExitStack() as stack:
        yield advance
