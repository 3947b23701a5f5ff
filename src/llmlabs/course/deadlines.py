"""Time zones, deadlines and extensions as `course.yaml` spells them. Faults are ValueErrors."""

import difflib
import functools
import re
import unicodedata
import zoneinfo
from datetime import datetime, timedelta

EVERY_LAB = "all"

_HOURS = {"w": 168, "周": 168, "d": 24, "天": 24, "h": 1, "小时": 1}
_EXTRA_TIME = re.compile(
    r"\+? *(\d{1,3}(?:\.\d+)?) *(w(?:eeks?)?|d(?:ays?)?|h(?:ours?|rs?)?|周|天|小时)"
)
_OFFSET = re.compile(r"(?:utc|gmt)?_?([+-])(\d\d?)(?::?00)?")
_BEIJING = ("beijing", "asia/beijing", "北京", "北京时间")


def zone_name(written: str) -> str:
    """The zone's name in the tz database.

    >>> zone_name("america/new york"), zone_name("UTC+8")
    ('America/New_York', 'Etc/GMT-8')
    """
    key = written.strip().lower().replace(" ", "_")
    if key == "utc":  # A release has no other, and so needs no tz database.
        return "UTC"
    if key in _BEIJING:
        return "Asia/Shanghai"
    if offset := _OFFSET.fullmatch(key):
        # The database's signs are the other way round.
        key = f"etc/gmt{'-' if offset[1] == '+' else '+'}{int(offset[2])}"
    zones = {name.lower(): name for name in sorted(zoneinfo.available_timezones())}
    # EST is in the database, but without the summer time that whoever writes it means.
    if key in zones and ("/" in key or key == "gmt"):
        return zones[key]
    places = {k: name for k, name in zones.items() if "/" in k}
    places |= {k.rpartition("/")[2]: name for k, name in places.items()}
    nearest = difflib.get_close_matches(key, places, n=1, cutoff=0.8)
    advice = f"Did you mean '{places[nearest[0]]}'?" if nearest else "Name one like Asia/Shanghai."
    raise ValueError(f"'{written}' is not a time zone. {advice}")


@functools.lru_cache(maxsize=4096)
def deadline(
    zone: str, due: str | None, extension: str | None = None, *, strict: bool = False
) -> datetime | None:
    """A lab's deadline after any extension, which is a new date or extra time such as `3 days`.

    Extra days keep the time on the clock, even where summer time begins or ends between.
    An extension never brings a deadline forward; with `strict`, one that would is a fault.
    """
    usual = None if due is None else _moment(due, zone)
    if extension is None:
        return usual
    plain = unicodedata.normalize("NFKC", extension).strip().lower()
    if extra := _EXTRA_TIME.fullmatch(plain):
        hours = float(extra[1]) * _HOURS.get(extra[2], _HOURS.get(extra[2][0], 0))
        return usual and usual + timedelta(hours=hours)
    if not re.search(r"\d{4}", plain):
        raise ValueError(
            f"'{extension}' is neither extra time, like `3 days`, nor a date, like 2027-03-08."
        )
    extended = _moment(extension, zone)
    if strict and usual and extended < usual:
        raise ValueError(f"'{extension}' is before the lab's own deadline, {due}.")
    return max(extended, usual or extended)


def _moment(text: str, zone: str) -> datetime:
    from llmlabs.course.dates import parse_time  # Slow to import, and a release has no dates.

    moment = parse_time(text, zoneinfo.ZoneInfo(zone))
    if not 1970 < moment.year < 3000:
        raise ValueError(f"'{text}' is in the year {moment.year}.")
    return moment.astimezone(zoneinfo.ZoneInfo(zone))
