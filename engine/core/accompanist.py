"""The engine: timestamped events in, timestamped actions out.

    MIDI in -> listener -> timekeeper (a clock) -> responder (a harmonizer) -> bandleader -> MIDI out

It is told what happened (`hear`) and that time has passed (`advance`), and says when it is next `due`. What it does
depends on the events' times alone, never on when it is called. An event comes before anything due at the same time.

The answer comes first and the thinking after: the clock weighs a note once `hear` has returned that note's chord.
"""

from sideman.engine.band.arranger import Arrangement
from sideman.engine.band.bandleader import Bandleader
from sideman.engine.core.agenda import Agenda
from sideman.engine.core.responder import Responder
from sideman.engine.events import TRY_CHORD, Action, Cue, Event, Heard, Midi, Order, Sync
from sideman.engine.harmony.handover import Handover
from sideman.engine.harmony.harmonizer import BEGIN, MOMENT, PONDER, Harmonizer
from sideman.engine.listener.listener import Listener
from sideman.engine.listener.player import Onset
from sideman.engine.pulse.timekeeper import Timekeeper, Timing
from sideman.engine.theory.chords import Chord
from sideman.engine.time.units import MILLISECOND, NEVER

LAST_NOTE = 250 * MILLISECOND  # how late after an ending a note is still the tune's last, and starts no new one


class Accompanist:
    def __init__(self, harmonizer: Harmonizer, arrangement: Arrangement, timing: Timing, split: int | None) -> None:
        self._actions: list[Action] = []  # Every part adds what it does to these.
        self._listener, self._harmony = Listener(split), Handover(harmonizer)
        self._timekeeper = time = Timekeeper(timing, harmonizer.resolution, self._actions)
        self.leader = leader = Bandleader(self._listener, self._actions, arrangement, timing.keep_going)
        self._responder = responder = Responder(self._harmony, leader, self._listener, time)
        self._unweighed: Onset | None = None  # the latest note, until the clock has heard it
        self._deaf_until, self._pondering = -NEVER, NEVER
        self._agenda = Agenda(
            (lambda: leader.due, leader.attend),
            (lambda: time.ending, lambda now: self._end(now, time.player_stopped, ordered=False)),
            (lambda: responder.step.deadline, responder.hold_chord),
            (lambda: responder.reflection, responder.reflect),
            (lambda: time.grid.due, self._keep_to_grid),
            (lambda: self._harmony.due, self._harmony.catch_up),
            (lambda: leader.next_attack(time.grid.timeline) if time.grid.due < NEVER else NEVER, responder.attack),
            (lambda: leader.next_wait(time.grid), lambda now: leader.wait(now, time.grid)),
            (lambda: self._pondering, self._ponder),
            (lambda: time.clock_out.due, time.tick),
            (lambda: self._listener.overdue, self._release_overdue),
        )
        self._agenda.review(-NEVER)

    @property
    def due(self) -> int:
        return self._unweighed.heard if self._unweighed else self._agenda.due

    def hear(self, event: Event) -> list[Action]:
        """Takes an event. Events come in order of time, and no earlier than the last `advance`."""
        self._run(now := event.time)
        if isinstance(event, Sync):
            self._timekeeper.sync(event)
        elif isinstance(event, Order):
            self._obey(event)
        elif isinstance(event, Heard):
            self._hear_note(event)
        elif not self._timekeeper.takes(event):
            (self._hear_note if event.is_note_on else self._hear_other)(event)
        self._check_silence(now)
        self._agenda.review(now)
        return self._flush()

    def advance(self, now: int) -> list[Action]:
        """Does all that was due before `now`."""
        self._run(now)
        return self._flush()

    def rearrange(self, now: int, arrangement: Arrangement, harmonizer: Harmonizer | None = None) -> list[Action]:
        """Mutes act at once, a pattern from the next beat, and a new harmonizer once it has caught up."""
        self._run(now)
        self.leader.rearrange(now, arrangement)
        if harmonizer:
            self._harmony.begin(now, harmonizer)
            self._timekeeper.grid.resolution = harmonizer.resolution
        self._agenda.review(now)
        return self._flush()

    def start_over(self, now: int, timing: Timing) -> list[Action]:
        """Ends any tune with a last chord, and takes the timing of the next. A clock outside goes on."""
        self._run(now)
        self._end(now, last_chord=True)
        self._timekeeper.start_over(now, timing)
        self._agenda.review(now)
        return self._flush()

    def retime(self, offset: int, in_form: bool, waits: bool) -> None:
        """Sets how early the beats are played, whether the chords are in a form, and whether the band may wait."""
        self._timekeeper.retime(offset, in_form, waits)

    def stop(self, now: int) -> list[Action]:
        """Ends the tune, and releases every note."""
        self._run(now)
        self._end(now, last_chord=False, ordered=False)
        self._timekeeper.clock_out.stop(now)
        self._agenda.review(now)
        return self._flush()

    def _flush(self) -> list[Action]:
        actions = self._actions.copy()
        self._actions.clear()
        return actions

    def _run(self, until: int) -> None:
        if self._unweighed:
            self._weigh_note(now := self._unweighed.heard)
            self._agenda.review(now)
        self._agenda.run(until)

    def _obey(self, order: Order) -> None:
        if order.name == Cue.TAP:
            self._timekeeper.tap(order.time, order.time)
        elif order.name == Cue.HOLD:
            self.leader.holding = order.value == "on" if order.value else not self.leader.holding
        elif order.name == Cue.END:
            self._finish(order.time)
        elif order.name == Cue.START:
            if not self._responder.is_playing:
                self._timekeeper.start(order.time)
        elif order.name == TRY_CHORD:
            self.leader.band.try_chord(order.time, Chord.from_label(order.value))
        elif order.name == Cue.PANIC:
            self._listener.let_go()
            self._end(order.time, last_chord=False)
        else:
            self._actions += self._harmony.harmonizer.hear(order)

    def _finish(self, now: int) -> None:
        """Ends the tune on the next downbeat; or at once, if the band has played its ending or has not begun."""
        if self._responder.is_playing and not self.leader.has_closed:
            self.leader.finishing = True
            self._timekeeper.stop_waiting(now)
        elif self._responder.is_playing or self._timekeeper.is_starting:
            self._end(now, last_chord=True)

    def _hear_note(self, message: Midi | Heard) -> None:
        now, before, grid = message.time, self._listener.onset, self._timekeeper.grid
        if now < self._deaf_until:
            return
        is_melody, onset = self._listener.strike(message), self._listener.struck
        self._unweighed = onset if is_melody or onset.heard == now else None  # A drum pad is neither hand's.
        if not is_melody:
            if grid.awaits_player:
                self._weigh_note(now)
            self._responder.hear_left_hand(now)
            return
        self._responder.unplaced = self._listener.exact_pitch
        if onset.time == before.time or not self._responder.is_playing or grid.due <= now or grid.awaits_player:
            self._weigh_note(now)  # The answer cannot do without it.
        if grid.step:
            self._responder.hear_note(now, grid.step)

    def _hear_other(self, message: Midi) -> None:
        before = self._listener.exact_pitch
        self._listener.hear(message)
        if self._listener.exact_pitch != before:
            self._responder.hear_pitch(message.time - self._listener.lag, self._listener.exact_pitch)

    def _release_overdue(self, now: int) -> None:
        self._hear_other(self._listener.lost_release(now))
        self._check_silence(now)

    def _check_silence(self, now: int) -> None:
        time, had_stopped = self._timekeeper, self._timekeeper.player_stopped
        time.hear_keys(now, self._listener.is_silent and not self.leader.holding)
        if time.player_stopped != had_stopped and self._responder.is_playing and not time.timing.in_form:
            self.leader.hear_silence(now, time.grid.timeline if time.player_stopped else None)

    def _weigh_note(self, now: int) -> None:
        """Lets the latest note move the beat, and then puts it on the grid if it is not there yet."""
        if onset := self._unweighed:
            if onset.is_melody:
                self._actions += (a._replace(time=now) for a in self._harmony.harmonizer.hear(onset))
                self.leader.hear_note(now)
                self._pondering = min(self._pondering, now + MOMENT)
            self._timekeeper.hear_onset(now, onset)
            self._unweighed = None
        if (grid := self._timekeeper.grid).due <= now and not grid.is_open:
            self._responder.open(grid.open(now))
        self._responder.place_note(now)

    def _ponder(self, now: int) -> None:
        self._pondering = NEVER
        self._actions += self._harmony.harmonizer.hear(Order(now, PONDER))
        if clock := self._timekeeper.timing.clock:
            clock.ponder()

    def _keep_to_grid(self, now: int) -> None:
        """Opens the next step or, if that is open, crosses its line."""
        if not (grid := self._timekeeper.grid).is_open:
            self._timekeeper.foresee(now)
            self._responder.open(line := grid.open(now))
            if not self._responder.is_playing and self._timekeeper.brings_band_in(line):
                self._actions += self._harmony.harmonizer.hear(Order(now, BEGIN))
                self._responder.begin(now, line)
            return
        if (line := grid.cross(now)).beat % 1 == 0:
            place = self._timekeeper.keep_beat(now, line)
            if self.leader.finishing and place == 1:
                self._end(now, last_chord=True)
                self._deaf_until = now + LAST_NOTE
            elif self._responder.is_playing:
                self._responder.keep_beat(now, line)
            if self._timekeeper.clicks(line):
                self.leader.band.click(now, place)
        self._responder.cross(now, line)

    def _end(self, now: int, last_chord: bool, ordered: bool = True) -> None:
        """Ends the tune. After an order, nothing of it is kept, but a clock outside goes on."""
        self._responder.end()
        self._actions += self._harmony.restart(now)
        self.leader.end(now, last_chord, ordered)
        if ordered:
            self._listener.restart()
        self._timekeeper.end(now, afresh=ordered)
