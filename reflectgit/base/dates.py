"""Dates: reading them in common spellings, and saying how old they are. All are UTC."""

import re
import time
from typing import TYPE_CHECKING

from reflectgit.base.errors import MalformedError
from reflectgit.base.text import plural
from reflectgit.base.values import shown

DAY = 86_400
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def timestamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def day(seconds: float) -> str:
    return timestamp(seconds)[:10]


def seconds_of(text: str) -> float | None:
    """The instant of an ISO date or timestamp."""
    if TYPE_CHECKING:
        from datetime import UTC, datetime
    else:  # `datetime` adds a millisecond to every prompt
        from _datetime import UTC, datetime

    try:
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None


def days_since(text: str, now: float) -> float | None:
    then = seconds_of(text) if text else None
    return None if then is None else max(0.0, (now - then) / DAY)


def age(text: str, now: float) -> str:
    days = days_since(text, now)
    if days is None:
        return "undated"
    for unit, length, start in (("year", 365, 730), ("month", 30, 60), ("week", 7, 14)):
        if days >= start:
            return f"{plural(int(days // length), unit)} old"
    return f"{plural(int(days), 'day')} old" if days >= 1 else "from today"


def read_date(name: str, text: str) -> str:
    """A date as `YYYY-MM-DD`. `01/02/2026` is refused: it is two different days."""
    parts = _year_month_day(name, text.strip().lower())
    iso = "{:04}-{:02}-{:02}".format(*parts) if parts else ""
    if seconds_of(iso) is None:
        raise MalformedError(f"{name} is {shown(text)}, which is not a date", "Write YYYY-MM-DD")
    return iso


def _year_month_day(name: str, text: str) -> tuple[int, int, int] | None:
    year_first = r"(\d{4})[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)(?!\d)"
    if match := re.match(year_first, text) or re.match(r"(\d{4})(\d\d)(\d\d)(?!\d)", text):
        return int(match[1]), int(match[2]), int(match[3])
    if match := re.match(r"(\d\d?)([-/.]) ?(\d\d?)[-/.] ?(\d{4})(?!\d)", text):
        first, second, year = int(match[1]), int(match[3]), int(match[4])
        if second > 12:
            return year, first, second
        if first > 12 or first == second or match[2] == ".":
            return year, second, first
        raise MalformedError(
            f"{name} is {shown(text)}, which could be day first or month first", "Write YYYY-MM-DD"
        )
    text = re.sub(r"\d\d?:\d\d(:\d\d)?|\s[+-]\d{4}", " ", text)
    months = [word[:3] for word in re.findall(r"[a-z]+", text) if word[:3] in _MONTHS]
    numbers = sorted(re.findall(r"\d+", text), key=len)
    if len(months) == 1 and len(numbers) == 2 and len(numbers[1]) == 4:
        return int(numbers[1]), _MONTHS.index(months[0]) + 1, int(numbers[0])
    return None
