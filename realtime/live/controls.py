"""Carries out the player's orders, from the page and from pedals, and reports the resulting status to the page."""

import contextlib
import json
from pathlib import Path

from sideman.engine.band.voicing import Voicing
from sideman.engine.base.errors import SidemanError
from sideman.engine.events import CONTROL, PARTS, Cue, Midi, Order
from sideman.engine.harmony.preferences import Pace, Richness
from sideman.engine.midi.sounding import PEDALS, Sounding
from sideman.engine.theory.keys import Key
from sideman.engine.time.units import MILLISECOND
from sideman.models.base.text_files import switch
from sideman.models.songs import repertoire, song_file
from sideman.models.store import patterns, styles
from sideman.realtime import lineup
from sideman.realtime.live import buttons
from sideman.realtime.live.bindings import Bindings
from sideman.realtime.live.dispatcher import NOTICE, Dispatcher
from sideman.realtime.live.mixer import Mix
from sideman.realtime.live.settings_file import SEPARATOR
from sideman.realtime.live.setup import Setup, read_order
from sideman.realtime.ports import names
from sideman.realtime.ports.routing import Sound
from sideman.realtime.rig import CHANGEABLE, SONG_SETTINGS
from sideman.realtime.settings import AUTO, LONGEST_DELAY, NONE
from sideman.realtime.system.real_time import microseconds

UNSAVED = "key", "solo", "delay"  # settings that belong to one tune, or to one page
WIRING = "inputs", "outputs", "sound", "thru", "channels", "volumes", "instruments", "sampled"
HEARTBEAT = 250 * MILLISECOND  # The page is told this often that the loop is running.
LONGEST_TOUCH = 300  # A tap by touch is dated back by this many milliseconds at most.


class Controls:
    def __init__(self, dispatcher: Dispatcher, setup: Setup) -> None:
        self._dispatcher, self._setup = dispatcher, setup
        self._ports, self._messenger = dispatcher.ports, dispatcher.messenger
        self._bindings, self._page_keys = Bindings(dict(setup.bindings)), Sounding()
        self._choices = {
            "style": [AUTO, *styles.shipped_names()],
            "pattern": [AUTO, *(patterns.usable() if dispatcher.messenger.has_page or setup.bindings else ())],
        }
        self._choices |= {"chords": list(Richness), "changes": list(Pace), "voicing": [AUTO, *Voicing]}
        self._choices["key"] = [AUTO, *(str(Key(tonic, minor)) for minor in (False, True) for tonic in range(12))]
        self._choices["transpose"] = [str(up) for up in range(12)]
        self._rig = dispatcher.rig  # that has been given its song
        self._owed = self._remembered()  # orders for the start of a take
        self._holding = False  # as last shown on the page
        self._heartbeat = self._audio_latency = 0  # The second is the page's, in milliseconds.

    def greet(self) -> None:
        ports, settings, say = self._ports, self._dispatcher.rig.settings, self._messenger.say
        self.refresh()
        if not ports.api:
            advice = "the band sounds" if self._setup.listen else "play the keys"
            say(f"No MIDI system is running, so {advice} on the page")
        elif names.has_virtual_ports(ports.api):
            own = " and ".join(repr(names.own_name("sideman", port, ports.api)) for port in ("in", "out"))
            say(f"Its own {ports.api.upper()} ports are {own}")
        for text in ports.wanting():
            say(text)
        if ports.api and not ports.wishes.inputs and not ports.in_use.inputs and not self._setup.listen:
            say("Waiting for a keyboard")
        if settings.clock == "midi":
            say("The band plays only while MIDI clock is running on an input")
        if settings.mute != NONE:
            say(f"Muted: {settings.mute}")
        say("Ready: play a melody. Ctrl-C stops.")
        if song := self._rig.chosen:
            self._messenger.to_page("chosen", song_file.to_json(song))
        self._show_status()

    def receive(self, message: Midi) -> None:
        """Handles a message from a port. It is music, unless it is an echo or is bound to an order."""
        if message.data[0] >= 0xF0:
            self._dispatcher.hear(message)
        elif self._dispatcher.is_echo(message):
            pass
        elif (order := self._bound(message)) is None:
            self._dispatcher.play(message)
        elif order:
            self._order(message.time, *order.partition(" ")[::2])

    def handle_page(self) -> bool:
        """Handles the page's messages, and returns whether there were any."""
        if self._owed or self._rig is not self._dispatcher.rig:
            self._hand_over()
        if self._holding != self._dispatcher.rig.accompanist.leader.holding:
            self._show_status()
        if (now := microseconds()) - self._heartbeat > HEARTBEAT:
            self._heartbeat = now
            self._messenger.to_page("alive")
        had_page, messages = self._messenger.has_page, self._messenger.exchange()
        for message in messages:
            match message:
                case ["midi", data]:
                    self._page_keys.note(data)
                    self._dispatcher.play(Midi(self._dispatcher.now, tuple(data)), from_page=True)
                case ["order", Cue.TAP, age] if age.isdecimal():  # A touch is known to be a tap only as it ends.
                    began = self._dispatcher.now - min(int(age), LONGEST_TOUCH) * MILLISECOND
                    self._order(max(began, self._dispatcher.engine_time), Cue.TAP, "")
                case ["order", "latency", milliseconds] if milliseconds.isdecimal():
                    self._audio_latency = int(milliseconds)
                case ["songbook", path]:
                    with contextlib.suppress(OSError):  # A later one has taken its place.
                        lineup.use_books(self._dispatcher.rig.settings, Path(path))
                case ["order", name, value]:
                    self._order(self._dispatcher.now, name, value)
        if had_page and not self._messenger.has_page:
            self._messenger.say("The page has gone. MIDI goes on")
            for data in self._page_keys.releases():
                self._dispatcher.play(Midi(self._dispatcher.now, data))
        return bool(messages)

    def refresh(self) -> None:
        """Looks for ports that have come or gone."""
        (inputs, outputs), changed = self._ports.in_use, self._ports.refresh()
        if {*inputs} - {*self._ports.in_use.inputs} and self._bindings.lift_pedals():
            self._let_chord_go()
        mix = self._setup.mix(self._ports.sound)
        if mix != self._dispatcher.mixer.mix or outputs != self._ports.in_use.outputs:
            self._dispatcher.remix(mix)
        if changed:
            self._show_status()
        while self._ports.notices:
            self._messenger.say(self._ports.notices.pop(0))

    def catch_up(self) -> None:
        """Takes what the learner has learned, and allows for the time that the page takes to sound the band."""
        self._allow_for_page(self._dispatcher.mixer.mix)
        for kind, content in self._messenger.from_learner():
            if kind == "song":
                self._dispatcher.rig.learn(song_file.from_json(content))
                self._messenger.to_page("learned")
            else:
                self._messenger.say(content)

    def _remembered(self) -> list[tuple[str, str]]:
        """Returns the order that gives a song that was named those of its own settings which the player left open."""
        if not (song := self._rig.chosen):
            return []
        try:
            given, own = self._rig.settings.as_text(), repertoire.remembered(song.title)
        except SidemanError as error:
            self._messenger.say(str(error))
            return []
        own = {name: value for name, value in own.items() if given.get(name, AUTO) == AUTO}
        return [(SONG_SETTINGS, json.dumps(own))] * bool(own)

    def _hand_over(self) -> None:
        """Gives a fresh rig the song and the practice of the one before, by orders that the new take logs."""
        orders, self._owed, self._rig = self._owed or self._rig.standing, [], self._dispatcher.rig
        for order in orders:
            self._order(self._dispatcher.now, *order)

    def _allow_for_page(self, mix: Mix) -> None:
        """The page sounds the band late. If it sounds the player too, as it never does a singer, both are as late."""
        delay = NOTICE // MILLISECOND + self._audio_latency * (not mix.sounds_player or self._dispatcher.room.is_heard)
        if (delay := min(delay, LONGEST_DELAY) * (mix.sound is Sound.PAGE)) != self._dispatcher.rig.settings.delay:
            self._dispatcher.hear(Order(self._dispatcher.now, "delay", str(delay)))

    def _order(self, now: int, name: str, value: str) -> None:
        try:
            if name in WIRING:
                self._rewire(name, value)
            elif name == "learn":
                self._bindings.learning = value and read_order(value)
            elif name == "forget":
                self._forget(read_order(value))
            else:
                self._carry_out(buttons.resolve(Order(now, name, value), self._dispatcher.rig, self._choices))
        except SidemanError as error:
            self._messenger.say(str(error))
        self._show_status()

    def _bound(self, message: Midi) -> str | None:
        before, data = dict(self._bindings.orders) if self._bindings.learning else None, message.data
        order = self._bindings.hear(data, in_tune=bool(self._dispatcher.rig.accompanist.leader.chord))
        if before is not None and not self._bindings.learning:
            for name, bound in self._bindings.orders.items() - before.items():
                self._messenger.to_writer("keep", name, bound)
            if data[0] & 0xF0 == CONTROL and data[1] in PEDALS:  # it may have been down as a pedal
                self._dispatcher.play(Midi(message.time, (*data[:2], 0)))
            self._show_status()
        return order

    def _forget(self, order: str) -> None:
        for name in self._bindings.forget(order):
            self._messenger.to_writer("keep", name, "")
        if order == Cue.HOLD:
            self._let_chord_go()

    def _let_chord_go(self) -> None:
        self._dispatcher.hear(Order(self._dispatcher.now, Cue.HOLD, "off"))

    def _carry_out(self, order: Order) -> None:
        before = self._dispatcher.rig.settings
        self._dispatcher.hear(order)
        if order.name == "style":
            self._setup = self._setup.changed({"style": order.value})
        elif before.solo and not before.model and not self._dispatcher.rig.settings.solo:
            self._dispatcher.hear(Order(order.time, "style", self._setup.style))  # The take needs this said outright.
        if order.name == Cue.PANIC:
            self._dispatcher.release_all()
            self._ports.send(self._dispatcher.mixer.panic())
        if order.name in CHANGEABLE and order.name not in UNSAVED:
            self._messenger.to_writer("keep", order.name, self._dispatcher.rig.settings.as_text().get(order.name, ""))

    def _rewire(self, name: str, value: str) -> None:
        """Changes one WIRING setting, and leaves the others as they were chosen."""
        if name == "thru" and value != AUTO and switch(value) == Mix(self._ports.sound).sounds_player:
            value = AUTO  # A switch that is put back goes on following the instrument.
        self._setup = self._setup.changed({name: value})
        self._ports.wishes = self._setup.wishes
        self._messenger.to_writer("keep", name, " ".join(value.split()) * (value != AUTO))
        self.refresh()

    def _show_status(self) -> None:
        dispatcher, ports, setup = self._dispatcher, self._ports, self._setup
        self._holding = dispatcher.rig.accompanist.leader.holding
        if not self._messenger.has_page:
            return
        rig = dispatcher.rig
        settings = rig.in_force.as_text()
        status = {
            "settings": settings | {"sound": ports.sound, "thru": dispatcher.mixer.mix.sounds_player},
            "wishes": {"inputs": SEPARATOR.join(setup.inputs), "outputs": SEPARATOR.join(setup.outputs)},
            "channels": {name: dict(setup.channels).get(part, part) + 1 for part, name in PARTS.items()},
            "choices": self._choices,
            "ports": [[n for n in names.labels(listed, ports.api) if not names.is_own(n)] for listed in ports.listed],
            "in_use": ports.in_use,
            "api": ports.api,
            "bindings": self._bindings.orders,
            "learning": self._bindings.learning,
            "chosen": rig.chosen and rig.chosen.title,
            "plan": rig.practice and rig.practice.plan._asdict(),
            "song_settings": rig.song_settings,
            "holding": self._holding,
            "wanting": ports.wanting(),
        }
        self._messenger.to_page("status", status | setup.for_page)
