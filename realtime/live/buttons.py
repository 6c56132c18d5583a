"""Works out what a button or a pedal means at the moment, so that the take logs an order that says it outright."""

from sideman.engine.base.errors import SidemanError
from sideman.engine.events import PARTS, Cue, Order
from sideman.realtime.rig import LOCK, NEXT, Rig
from sideman.realtime.settings import AUTO, NONE


def resolve(order: Order, rig: Rig, choices: dict[str, list[str]]) -> Order:
    """Puts a plain value in place of the `next` choice, a part to mute or unmute, or the key's `lock`."""
    time, name, value = order
    now = rig.in_force.as_text().get(name, AUTO)
    if name in list(Cue):
        return Order(time, name, value if value in ("on", "off") else "")
    if not rig.obeys(name):
        raise SidemanError(f"{name} cannot be changed while playing")
    if name == "mute" and value in PARTS.values():
        value = ",".join(sorted({*now.split(",")} - {NONE} ^ {value})) or NONE
    elif name == "key" and value == LOCK:
        value = AUTO if rig.in_force.key else str(rig.accompanist.leader.key or AUTO)
    elif name == "solo" and value in ("", NEXT):
        value = "off" if rig.settings.solo else "on"
    elif name in choices and value in ("", NEXT):
        value = choices[name][(choices[name].index(now) + 1 if now in choices[name] else 0) % len(choices[name])]
    elif name == "pattern" and value not in choices[name]:
        raise SidemanError(f"there is no pattern called {value!r}")
    return Order(time, name, value)
