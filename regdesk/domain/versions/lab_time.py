"""The time at which a lab issued a version of a report."""

import re
from collections.abc import Iterable
from datetime import datetime

from regdesk.domain.dates import DateOrder, read_date

SENT = "sent "  # Starts the time of a message. An old version may be sent late, so it is compared only with its like.
_COMPACT = re.compile(r"(\d{8})T?(?:(\d\d)(\d\d)?(\d\d)?(?:\.\d+)?)?()(Z|[+-]\d{4})?")
_CLOCK = re.compile(
    r"(?i)(?<=[ t,])(\d\d?)[:h](\d\d)(?::(\d\d))?(?:\.\d+)? ?(?:([ap])\.?m\b\.?)? ?(Z\b|[+-]\d\d:?\d\d)?"
)
_CLOCK_WITHOUT_COLONS = re.compile(r"(?i)(?<=\d\d )(\d\d)\.?([0-5]\d)(?:\.(\d\d))?(?=(?: ?[ap]m)?$)")
_LONGEST_CLOCK = len("2025-03-14T10:30:00")


def read_time(written: str, order: DateOrder | None = None) -> str:
    """A day in ISO form, with its time and zone as far as they are given. "" if it is no whole date."""
    written = written.strip()
    if re.match(r"\d+[-/.]\w+[-/.]\d+ ", written):  # A whole date, so that no year is taken for a time.
        written = _CLOCK_WITHOUT_COLONS.sub(lambda found: ":".join(filter(None, found.groups())), written)
    compact = _COMPACT.fullmatch(written)
    clock = compact or _CLOCK.search(written)
    day, _ = read_date(compact[1] if compact else written[: clock.start()].rstrip("tT, ") if clock else written, order)
    if len(day) < 10:
        return ""
    hour, minute, second, half, zone = (clock.groups("") if clock else ("",) * 5)[-5:]
    if half:
        hour = str(int(hour) % 12 + 12 * (half.lower() == "p"))
    if not (hour + minute + second).strip("0"):  # Databases write midnight for a bare day.
        return day
    time = f"{day}T{hour:0>2}:{minute:0>2}" + (f":{second}" if second else "")
    time += "+0000" if zone.upper() == "Z" else zone.replace(":", "")
    try:
        datetime.fromisoformat(time)
    except ValueError:
        return day
    return time


def latest_time(times: Iterable[str]) -> str:
    latest = ""
    for time in times:
        latest = time if not latest or is_later(time, latest) else latest
    return latest


def is_later(one: str, other: str) -> bool:
    """False if either is missing, or too coarse to tell."""
    if not one or not other or one.startswith(SENT) != other.startswith(SENT):
        return False
    times = one.removeprefix(SENT), other.removeprefix(SENT)
    local = [re.sub(r"(?<=:\d\d)[+-]\d{4}$", "", each) for each in times]
    if local[0] != times[0] and local[1] != times[1]:
        return datetime.fromisoformat(times[0]) > datetime.fromisoformat(times[1])
    length = min(*map(len, local), _LONGEST_CLOCK)
    return local[0][:length] > local[1][:length]
