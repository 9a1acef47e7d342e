# SPDX-License-Identifier: MIT
"""Connects our standard streams to the command's."""

import contextlib
import os
import select
import socket
import termios
import tty
from typing import Iterator

_CHUNK = 1 << 16


def end_mark(token: str) -> bytes:
    """The guest ends each stream with this, since a virtio port does not say when it is drained."""
    return b"\xff" + token.encode()


def _write_all(fd: int, data: bytes) -> None:
    while data:
        try:
            data = data[os.write(fd, data):]
        except BlockingIOError:
            select.select([], [fd], [])


def copy_out(connection: socket.socket, fd: int, mark: bytes) -> None:
    held = b""
    while not held.endswith(mark) and (data := connection.recv(_CHUNK)):
        held += data
        start = held.rfind(mark[:1])
        if start < 0 or not mark.startswith(held[start:]):
            start = len(held)
        _write_all(fd, held[:start])
        held = held[start:]
    if held != mark:
        _write_all(fd, held)


def _in_background() -> bool:
    try:
        return os.tcgetpgrp(0) != os.getpgrp()
    except OSError:
        return False


def copy_in(connection: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while not _in_background() and select.select([0], [], []) and (data := os.read(0, _CHUNK)):
            connection.sendall(data)
    with contextlib.suppress(OSError):
        connection.shutdown(socket.SHUT_WR)


@contextlib.contextmanager
def raw_terminal() -> Iterator[None]:
    saved = termios.tcgetattr(0)
    tty.setraw(0, termios.TCSADRAIN)
    try:
        yield
    finally:
        termios.tcsetattr(0, termios.TCSADRAIN, saved)
