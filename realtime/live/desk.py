"""The mixing desk: everything that passes between the engine, the ports, the take and the page."""

import json
import time
from collections.abc import Sequence

from sideman.engine.band.voicing import Voicing
from sideman.engine.errors import SidemanError
from sideman.engine.events import BASS, CONTROL, MELODY, PARTS, Action, Cue, Event, Midi, Order
from sideman.engine.harmony.taste import Pace, Richness
from sideman.engine.pulse.timeline import SECOND
from sideman.engine.sounding import PEDALS, Message, OneChannel, Sounding
from sideman.models.store import patterns, styles
from sideman.realtime import lineup
from sideman.realtime.companion import Companion
from sideman.realtime.live import names
from sideman.realtime.live.backend import has_virtual_ports
from sideman.realtime.live.bindings import Bindings
from sideman.realtime.live.echo import EchoGuard
from sideman.realtime.live.mixer import Mix, Mixer
from sideman.realtime.live.ports import Ports
from sideman.realtime.live.setup import Setup, read_order
from sideman.realtime.rig import CHANGEABLE, Rig
from sideman.realtime.settings import AUTO, NONE, Settings
from sideman.realtime.settings_file import SEPARATOR
from sideman.realtime.takes import take

PRESSURES = 0xA0, 0xD0  # aftertouch, which may come in floods and means nothing to the engine
FLEETING = "key", "solo"  # belong to a tune, and are not kept for next time
WIRING = "inputs", "outputs", "sound", "thru", "channels"


def microseconds() -> int:
    """On a clock that all processes share."""
    return time.perf_counter_ns() // 1000


class Desk:
    def __init__(
        self, settings: Settings, setup: Setup, ports: Ports, scribe: Companion, stage: Companion | None
    ) -> None:
        self.rig, self.ports = Rig(settings), ports
        self.last_action = self.last_note = 0
        self._setup, self._scribe, self._stage = setup, scribe, stage
        self._mixer, self._echoes, self._bindings = Mixer(), EchoGuard(), Bindings(dict(setup.bindings))
        self._player, self._page_keys = OneChannel(BASS if settings.solo else MELODY), Sounding()
        self._choices = {
            "style": [AUTO, *styles.shipped_names()],
            "pattern": [AUTO, *(patterns.usable() if stage or setup.bindings else ())],
        }
        self._choices |= {"chords": list(Richness), "changes": list(Pace), "voicing": [AUTO, *Voicing]}
        self._warned = self._holding = False  # of a loop; and as the page has it

    def greet(self) -> None:
        if not (api := self.ports.api):
            self.say("No MIDI system is running, so play the keys on the page")
        elif has_virtual_ports(api):
            self.say(f"Its own {api.upper()} ports are 'in' and 'out'")
        for text in self.ports.wanting():
            self.say(text)
        if api and not self.ports.wishes.inputs and not self.ports.in_use.inputs:
            self.say("Waiting for a keyboard")
        if self.rig.settings.mute != NONE:
            self.say(f"Muted: {self.rig.settings.mute}")
        self.say("Ready: play a melody. Ctrl-C stops.")
        self._show_status()

    def new_take(self) -> None:
        """The engine must be fresh, and the clock at zero."""
        self.last_action = self.last_note = 0
        self._tell("take", take.header(self.rig.settings.as_text(), lineup.digests(self.rig.settings)))

    def receive(self, now: int, data: Message, from_page: bool = False) -> None:
        if data[0] >= 0xF0:
            self.hear(Midi(now, data))
        elif not from_page and self._echoes.is_echo(now, data):
            if self._echoes.is_looped and not self._warned:
                self._warned = True
                self.say("Sideman's output is coming back to its input, and is ignored there")
        elif not from_page and (order := self._bound(now, data)) is not None:
            if order:
                self.order(now, *order.partition(" ")[::2])
        else:
            self._play(now, data, from_page)

    def advance(self, now: int, moment: int = 0) -> None:
        """If `now` is a little ahead, `moment` is when it will be, in microseconds."""
        actions = self.rig.accompanist.advance(now)
        if (early := moment - microseconds()) > 0 and any(type(action) is Midi for action in actions):
            time.sleep(early / SECOND)
        self._perform(now, actions)

    def hear(self, event: Event) -> list[Action]:
        if self.rig.accompanist.due < event.time:
            self.advance(event.time)
        self._perform(event.time, actions := self.rig.hear(event), event)
        return actions

    def order(self, now: int, name: str, value: str) -> None:
        try:
            if name in WIRING:
                self._rewire(name, value)
            elif name in ("learn", "forget"):
                self._learn(name, read_order(value) if value else "")
            else:
                self._obey(self.rig.resolve(Order(now, name, value), self._choices))
        except SidemanError as error:
            self.say(str(error))
        self._show_status()

    def refresh(self, now: int) -> None:
        """Looks for ports that have come or gone."""
        outputs, changed = self.ports.in_use.outputs, self.ports.refresh()
        if self._mix != self._mixer.mix or outputs != self.ports.in_use.outputs:
            self._send(now, self._mixer.remix(self._mix))
        if changed:
            self._show_status()
        while self.ports.news:
            self.say(self.ports.news.pop(0))

    def attend(self, now: int, listening: bool = True) -> bool:
        """To the companions. Returns whether the page had anything to say."""
        self._scribe.flush()
        if not self._stage or not self._stage.alive:
            return False
        self._stage.flush()
        lines = self._stage.read()
        for line in lines if listening else ():
            match json.loads(line):
                case ["midi", data]:
                    self.receive(now, tuple(data), from_page=True)
                case ["order", name, value]:
                    self.order(now, name, value)
        if not self._stage.alive:
            self.say("The page has gone. MIDI goes on")
            for data in self._page_keys.releases():
                self.receive(now, data, from_page=True)
        return bool(lines)

    def hush(self, now: int) -> None:
        """Releases everything, whatever the engine believes."""
        self._player.release()
        self._send(now, self._mixer.release())
        self._show('[0, "hush"]\n')

    def finish(self, now: int) -> None:
        self._perform(now, self.rig.accompanist.stop(now))
        self._scribe.write(take.stop_line(now))

    def say(self, text: str) -> None:
        self._tell("say", text)
        self._show(json.dumps([0, "say", text]) + "\n")

    @property
    def _mix(self) -> Mix:
        return Mix(self.ports.sound, self._setup.channels, self._setup.thru)

    def _play(self, now: int, data: Message, from_page: bool) -> None:
        began, own = microseconds(), self._player.convert(data)
        self._send(now, self._mixer.player(own), by_band=False)
        if data[0] & 0xF0 in PRESSURES:
            return
        answer = self.hear(event := Midi(now, data))
        if event.is_note_on:
            self.last_note = now
            if any(type(action) is Midi for action in answer):
                self._show(f'[{now}, "latency", {microseconds() - began}]\n')
        if from_page:
            self._page_keys.note(data)
        self._show("".join(f'[{now}, "{"own" if from_page else "played"}", {list(message)}]\n' for message in own))

    def _perform(self, now: int, actions: list[Action], cause: Event | None = None) -> None:
        if actions:
            self._send(now, self._mixer.band([action.data for action in actions if type(action) is Midi]))
            self.last_action = now
        lines = take.action_lines(actions)
        self._scribe.write(take.event_line(cause) + lines if cause else lines)
        self._show(lines)
        if self._holding != self.rig.accompanist.is_holding:
            self._show_status()

    def _send(self, now: int, messages: Sequence[Message], by_band: bool = True) -> None:
        if messages:
            self.ports.send(messages)
            self._echoes.sent(now, messages, by_band)

    def _bound(self, now: int, data: Message) -> str | None:
        before = dict(self._bindings.orders) if self._bindings.learning else None
        order = self._bindings.hear(data)
        if before is not None and not self._bindings.learning:
            for name, bound in self._bindings.orders.items() - before.items():
                self._tell("keep", name, bound)
            if data[0] & 0xF0 == CONTROL and data[1] in PEDALS:  # it may have been down as a pedal
                self._play(now, (*data[:2], 0), from_page=False)
            self._show_status()
        return order

    def _learn(self, verb: str, order: str) -> None:
        self._bindings.learning = order * (verb == "learn")
        for name in [name for name, bound in self._bindings.orders.items() if bound == order and verb == "forget"]:
            del self._bindings.orders[name]
            self._tell("keep", name, "")

    def _obey(self, order: Order) -> None:
        before = self.rig.settings
        self.hear(order)
        if order.name == Cue.PANIC:
            self.hush(order.time)
            self.ports.send(self._mixer.panic())
        if self.rig.settings.solo != before.solo:
            self._send(order.time, self._mixer.player(self._player.release()), by_band=False)
            self._player = OneChannel(BASS if self.rig.settings.solo else MELODY)
            self._show('[0, "hush"]\n')
        if order.name in CHANGEABLE and order.name not in FLEETING:
            self._tell("keep", order.name, self.rig.settings.as_text().get(order.name, ""))

    def _rewire(self, name: str, value: str) -> None:
        """A choice of sound and a choice of output each take the other back."""
        implied = {"sound": {"outputs": AUTO, "thru": AUTO}, "outputs": {"sound": AUTO, "thru": AUTO}}.get(name, {})
        self._setup = self._setup.changed(changes := implied | {name: value})
        self.ports.wishes = self._setup.wishes
        for setting, text in changes.items():
            self._tell("keep", setting, " ".join(text.split()) * (text != AUTO))
        self.refresh(self.last_action)

    def _show_status(self) -> None:
        self._holding = self.rig.accompanist.is_holding
        if not self._stage:
            return
        api, setup = self.ports.api, self._setup
        status = {
            "settings": self.rig.settings.as_text() | {"sound": self.ports.sound, "thru": self._mixer.sounds_player},
            "wishes": {"inputs": SEPARATOR.join(setup.inputs), "outputs": SEPARATOR.join(setup.outputs)},
            "channels": {name: dict(setup.channels).get(part, part) + 1 for part, name in PARTS.items()},
            "choices": self._choices,
            "ports": [[n for n in names.labels(listed, api) if not names.is_own(n)] for listed in self.ports.listed],
            "in_use": self.ports.in_use,
            "api": api,
            "bindings": self._bindings.orders,
            "learning": self._bindings.learning,
            "holding": self._holding,
            "wanting": self.ports.wanting(),
        }
        self._show(json.dumps([0, "status", status]) + "\n")

    def _show(self, lines: str) -> None:
        if self._stage and lines:
            self._stage.write(f"{microseconds()}\n{lines}")

    def _tell(self, *words: str) -> None:
        self._scribe.write(json.dumps(words) + "\n")
