"""Takes as Sideman would have recorded them."""

from scores import accompany

from sideman.realtime.takes import take


def take_text(events, end=None, **options):
    """The take of some playing, with the band's answer."""
    end = end or events[-1].time + 6_000_000
    lines = [(event.time, take.event_line(event)) for event in events]
    lines += [(action.time, take.action_lines([action])) for action in accompany(events, end, **options)]
    rows = "".join(line for _, line in sorted(lines, key=lambda pair: pair[0]))
    return take.header({}, {}) + rows + take.stop_line(end)
