"""Numbers and durations in words."""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    if seconds < 60:
        return "under a minute"
    size, unit = (60, "minute") if seconds < 5400 else (3600, "hour") if seconds < 172_800 else (86_400, "day")
    return f"about {counted(round(seconds / size), unit)}"
