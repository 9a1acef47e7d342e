# SPDX-License-Identifier: MIT
"""Carries out the requests that tests in the guest make with hmmgpu-vmctl."""

import re
import select
import signal
import socket
import time

from . import qemu
from .console import Console
from .qmp import Qmp, QmpError
from .simulator import Simulator


class Unsupported(Exception):
    pass


class Control:
    def __init__(self, connection: socket.socket, qmp: Qmp, console: Console,
                 simulator: Simulator | None, transport: str) -> None:
        self._connection = connection
        self._qmp = qmp
        self._console = console
        self._sim = simulator
        self._transport = transport
        self._pending = b""
        self._plugged = set(range(len(simulator.sockets) if simulator else 0))
        self._wake_at: float | None = None
        self._resumes = 0

    def serve(self, seconds: float) -> None:
        """Waits up to this long for requests. Each is a line: a tag for the answer, then words."""
        self._press_power_button()
        if not select.select([self._connection], [], [], seconds)[0]:
            return
        self._pending += self._connection.recv(4096)
        *lines, self._pending = self._pending.split(b"\n")
        for line in lines:
            tag, _, request = line.decode(errors="replace").partition(" ")
            try:
                answer = self._carry_out(request) or "ok"
            except Unsupported as error:
                answer = f"unsupported: {error}"
            except (ValueError, re.error, OSError, QmpError) as error:
                answer = f"error: {error}"
            self._connection.sendall(f"{tag} {answer}\n".encode())

    def _carry_out(self, request: str) -> str | None:
        match request.split(" "):
            case ["sim", "kill"] | ["sim", "send", "kill"]:
                self._simulator().kill()
            case ["sim", "stop"]:
                self._simulator().signal(signal.SIGSTOP)
            case ["sim", "cont"]:
                self._simulator().signal(signal.SIGCONT)
            case ["sim", "restart"]:
                self._restart()
            case ["sim", "send", *words]:
                return self._simulator().send(" ".join(words)) or "error: the simulator is dead"
            case ["unplug", index]:
                self._unplug(int(index))
            case ["plug", index]:
                self._plug(int(index))
            case ["wake-after", seconds]:
                self._wake_at = time.monotonic() + float(seconds)
                self._resumes = self._console.resumes
            case ["expect", "sim-death"]:
                self._simulator().death_expected = True
            case ["expect", "warning", *words] if words:
                self._console.expected.append(re.compile(" ".join(words)))
            case _:
                raise ValueError(f"unknown request '{request}'")
        return None

    def _simulator(self) -> Simulator:
        if not self._sim:
            raise ValueError("this guest has no simulator")
        return self._sim

    def _require_unplug(self) -> None:
        version = self._qmp.call("query-version")["qemu"]
        number = (version["major"], version["minor"])
        if number < qemu.UNPLUG_SINCE[self._transport]:
            raise Unsupported(f"QEMU {number[0]}.{number[1]} cannot safely unplug a GPU on "
                              f"{self._transport}; see --hotplug in hmmgpu-vm(1)")

    def _unplug(self, index: int) -> None:
        self._require_unplug()
        if index not in self._plugged:
            raise ValueError(f"GPU {index} is not plugged in")
        self._qmp.delete_device(f"gpu{index}")
        self._plugged.remove(index)
        if self._transport == "ivshmem":
            self._remove_socket(index)

    def _remove_socket(self, index: int) -> None:
        """QEMU frees a deleted device, and with it the socket, a little after it says so."""
        for attempts_left in reversed(range(100)):
            try:
                self._qmp.call("chardev-remove", {"id": f"gpu{index}-socket"})
                return
            except QmpError:
                if not attempts_left:
                    raise
                time.sleep(0.1)

    def _plug(self, index: int) -> None:
        sockets = self._simulator().sockets
        if index in self._plugged or index not in range(len(sockets)):
            raise ValueError(f"there is no empty slot {index}")
        if self._transport == "ivshmem":
            address = {"type": "unix", "data": {"path": str(sockets[index])}}
            self._qmp.call("chardev-add", {
                "id": f"gpu{index}-socket",
                "backend": {"type": "socket", "data": {"addr": address, "server": False}}})
        self._qmp.call("device_add", qemu.gpu_device(self._transport, index, sockets[index]))
        self._plugged.add(index)

    def _restart(self) -> None:
        """QEMU's devices do not reconnect, so they are replaced along with the simulator."""
        self._require_unplug()
        simulator = self._simulator()
        simulator.close()
        for index in sorted(self._plugged):
            self._unplug(index)
        simulator.start()
        for index in range(len(simulator.sockets)):
            self._plug(index)

    def _press_power_button(self) -> None:
        """Presses it every second until the guest has resumed: it may not be asleep yet."""
        if self._wake_at is None or time.monotonic() < self._wake_at:
            return
        if self._console.resumes > self._resumes:
            self._wake_at = None
        else:
            self._qmp.call("system_powerdown")
            self._wake_at = time.monotonic() + 1
