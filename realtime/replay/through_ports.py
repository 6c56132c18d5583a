"""Plays a file in real time, through real ports, into a live Sideman in another process."""

import multiprocessing
import os
import tempfile
import threading
from collections import deque
from collections.abc import Sequence
from contextlib import closing
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

from sideman.engine.base.errors import SidemanError
from sideman.engine.events import Action, Heard, Midi, Sync
from sideman.engine.time.units import MILLISECOND
from sideman.realtime.live import writer
from sideman.realtime.live.messenger import Messenger
from sideman.realtime.live.session import live_session
from sideman.realtime.live.setup import Setup
from sideman.realtime.live.warmup import warm_up
from sideman.realtime.ports.names import has_virtual_ports
from sideman.realtime.ports.ports import Ports
from sideman.realtime.ports.routing import Sound, Wishes
from sideman.realtime.ports.systems import CLIENT
from sideman.realtime.replay.performance import Performance
from sideman.realtime.replay.virtual import replay
from sideman.realtime.rig import Rig
from sideman.realtime.settings import Settings
from sideman.realtime.system.real_time import microseconds
from sideman.realtime.system.worker import Worker
from sideman.realtime.takes.take import Take, read_take

LEAD_IN, LEAD_OUT = 100 * MILLISECOND, 20 * MILLISECOND


class PortReplay(NamedTuple):
    actions: list[Action]
    latencies: list[int]  # microseconds from sending a note to receiving the first note of the chord that answered it


def play_through_ports(performance: Performance, settings: Settings, api: str) -> PortReplay:
    if not has_virtual_ports(api):
        raise SidemanError("--realtime needs virtual ports, which Windows lacks")
    client = f"{CLIENT}-{os.getpid()}"
    messages = [Midi(*event[:2]) for event in performance.events if isinstance(event, Midi | Heard)]
    syncs = [event for event in performance.events if isinstance(event, Sync)]
    ours, theirs = multiprocessing.Pipe()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "replayed.take")
        band = multiprocessing.get_context("spawn").Process(
            target=_accompany, args=(theirs, settings, api, client, path, syncs)
        )
        band.start()
        theirs.close()
        try:
            ours.recv()
            with closing(plug_into(client, api)) as ports:
                start = microseconds() + LEAD_IN
                ours.send(start)
                sent, received = exchange(ports, messages, start, performance.end + LEAD_OUT)
        except EOFError:
            raise SidemanError("the live process did not start") from None
        finally:
            ours.close()
            band.terminate()
            band.join()
        take = read_take(path)
    return PortReplay(
        replay(Performance(take.events, take.end), Rig(settings, held=take.songs)), latencies(take, sent, received)
    )


def plug_into(client: str, api: str) -> Ports:
    ports = Ports(api, Wishes((client,), (client,)), client="player")
    ports.refresh()
    return ports


def exchange(ports: Ports, messages: Sequence[Midi], start: int, end: int) -> tuple[list[int], list[Midi]]:
    """Sends each message at its time. Returns when each really left, and the replies as they came."""
    waiting, sent, received = deque(messages), [], []
    while (now := microseconds() - start) < end:
        if reply := ports.receive():
            received.append(Midi(microseconds() - start, reply.data))
        elif waiting and waiting[0].time <= now:
            sent.append(now)
            ports.send([waiting.popleft().data])
        else:
            ports.wait(start + (waiting[0].time if waiting else end))
    return sent, received


def _accompany(line: Connection, settings: Settings, api: str, client: str, path: Path, syncs: list[Sync]) -> None:
    warm_up(settings)
    unplugged = Setup(inputs=("\0",), sound=Sound.DAW)
    with (
        closing(Worker(writer.serve, path, True, backlog=writer.BACKLOG)) as recording,
        live_session(settings, unplugged, api, Messenger(recording), client) as loop,
    ):
        line.send(recording.greeting())
        script = deque(syncs)  # stands in for a DAW

        def outside(now: int) -> Sync | None:
            return script.popleft()._replace(time=now) if script and script[0].time <= now else None

        def stop_with_the_player() -> None:
            line.poll(None)  # until the other end closes
            loop.stop()

        start = line.recv()
        threading.Thread(target=stop_with_the_player, daemon=True).start()
        loop.run(start, outside)


def latencies(take: Take, sent: list[int], received: list[Midi]) -> list[int]:
    """Returns the microseconds from each note to its answer, which bears that note's time in the take."""
    heard = [event for event in take.events if isinstance(event, Midi)][: len(sent)]  # then come the releases
    if len(heard) < len(sent):
        raise SidemanError(f"the MIDI system delivered {len(heard)} of {len(sent)} messages")
    asked = {note.time: left for note, left in zip(heard, sent, strict=True) if note.is_note_on}
    answers = [(reply.time, came.time) for reply, came in zip(take.sent, received, strict=False) if reply.is_note_on]
    return [came - asked.pop(time) for time, came in answers if time in asked]
