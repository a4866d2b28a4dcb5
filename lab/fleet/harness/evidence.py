"""What the clients themselves say of a run, and whether that bears out the file."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from .apps import EXITED
from .spec import Fleet, Group

MISHAPS = {
    "poll timeouts": re.compile(r"poll timeout has expired\. This means|\|MAXPOLL\||group_coordinator LeaveGroup request succeeded"),
    "drops": re.compile(
        r"not aware of this member, re-joining|OffsetCommit failed .*UnknownMemberId|Heartbeat session expired"
        r"|member is not known|Unknown Member ID|\|SESSTMOUT\||heartbeat .*failed due to UNKNOWN_MEMBER_ID"
    ),
    "fencings": re.compile(r"Detected that the thread is being fenced"),
    "refused acknowledgements": re.compile(r"Acknowledging \d+ records on \S+ failed"),
    "crashes": re.compile(rf"{EXITED}|Task is being killed and will not recover until manually restarted\. Error| : app ended"),
}
# For each code, the mishap that proves it, and how many times it must have happened.
PROOFS = {
    "evicted": ("poll timeouts", 1),
    "handler-hung": ("poll timeouts", 1),
    "eviction-loop": ("poll timeouts", 2),
    "session-timeout": ("drops", 1),
    "session-loop": ("drops", 2),
    "transaction-loop": ("fencings", 2),
    "redelivery-loop": ("refused acknowledgements", 1),
    "restart-loop": ("crashes", 3),
}
STAMP = re.compile(r"(\d{4})[-/](\d\d)[-/](\d\d)[T ](\d\d):(\d\d):(\d\d)")
LIBRDKAFKA_STAMP = re.compile(r"%\d\|([\d.]+)\|")
TREND = 240  # seconds over which a backlog counts as growing
STALL = 120
ABSENCE = 90


@dataclass(frozen=True)
class Repeated:
    """The lowest and highest offsets of one partition that were handled more than once."""

    partition: int
    first: int
    last: int
    most_times: int


@dataclass(frozen=True)
class Evidence:
    """Times are the fleet's."""

    mishaps: dict[str, list[float]]
    handled: int
    repeats: int
    repeated: list[Repeated]
    idle: float  # since the last record was handled
    oldest: float  # the age of the oldest record that was never handled
    waiting: int
    growth: int  # of the records waiting, over TREND

    def __str__(self) -> str:
        counts = [f"{len(times)} {name}" for name, times in self.mishaps.items() if times]
        return ", ".join([f"{self.handled} handled", f"{self.repeats} repeats", f"{self.waiting} waiting ({self.growth:+})", *counts])


def gather(group: Group, fleet: Fleet, out: Path, zero: float, end: float) -> Evidence:
    first: dict[tuple[str, str], float] = {}
    times: Counter[tuple[str, str]] = Counter()
    last = 0.0
    for millis, topic, partition, offset in rows(out / "handled" / f"{group.name}.txt"):
        if topic == group.topic:
            last = int(millis) / 1000 - zero
            first.setdefault((partition, offset), last)
            times[partition, offset] += 1

    traffic = fleet.feeds[group.topic].traffic if group.topic in fleet.feeds else None
    sent = {
        (partition, offset): int(millis) / 1000 - zero
        for millis, partition, offset, value in rows(out / "sent" / f"{group.topic}.txt")
        if traffic and not traffic.compact and int(millis) / 1000 >= zero and not (traffic.poison_share and value == "POISON")
    }

    def waiting(at: float) -> list[float]:
        return [written for record, written in sent.items() if written <= at < first.get(record, float("inf"))]

    lines = log_lines(group, out)
    return Evidence(
        mishaps={name: [stamp(line) - zero for line in lines if pattern.search(line)] for name, pattern in MISHAPS.items()},
        handled=len(times),
        repeats=times.total() - len(times),
        repeated=repeated(times),
        idle=end - last,
        oldest=end - min(waiting(end), default=end),
        waiting=len(waiting(end)),
        growth=len(waiting(end)) - len(waiting(max(group.start, end - TREND))),
    )


def repeated(times: Counter[tuple[str, str]]) -> list[Repeated]:
    by_partition: dict[int, dict[int, int]] = {}
    for (partition, offset), count in times.items():
        if count > 1:
            by_partition.setdefault(int(partition), {})[int(offset)] = count
    return [Repeated(partition, min(counts), max(counts), max(counts.values())) for partition, counts in sorted(by_partition.items())]


def contradiction(group: Group, fleet: Fleet, seen: Evidence) -> str | None:
    """Why the run did not go as the file says, if it did not."""
    for name, times in seen.mishaps.items():
        if times and not group.expect:
            return f"it should be healthy, but had {name}"
        if times and min(times) < group.trouble - 1:
            return f"it had {name} before its trouble"
    if not seen.handled and not group.expect:
        return "it handled nothing"

    traffic = fleet.feeds[group.topic].traffic if group.topic in fleet.feeds else None
    rate = (traffic.rate_after or traffic.rate) if traffic else 0
    behind = seen.growth > 0 and seen.waiting > rate * (30 + group.every + group.wait) + 5
    if not group.expect:
        return "it should be healthy, but fell behind" if behind else None

    quiet = not any(seen.mishaps.values())
    proved = {code: len(seen.mishaps[name]) >= count for code, (name, count) in PROOFS.items()} | {
        "falling-behind": quiet and behind and seen.idle < ABSENCE,
        "partition-stalled": quiet and seen.oldest > STALL,
        "no-consumers": seen.idle > ABSENCE,
    }
    if not any(proved.get(code, True) for code in group.expect):
        return f"its clients show no {' or '.join(group.expect)}"
    return None


def rows(file: Path) -> list[list[str]]:
    lines = file.read_text().split("\n")[:-1] if file.exists() else []
    return [line.split() for line in lines]


def log_lines(group: Group, out: Path) -> list[str]:
    """A sink's lines are in its worker's log."""
    file = out / "logs" / f"{group.of or group.name}.log"
    lines = file.read_text(errors="replace").splitlines() if file.exists() else []
    if group.of:
        marks = (f"[{group.name.removeprefix('connect-')}|task-", f"groupId={group.name}]")
        return [line for line in lines if any(mark in line for mark in marks)]
    return lines


def stamp(line: str) -> float:
    """A line without a time counts as the latest."""
    if found := LIBRDKAFKA_STAMP.match(line):
        return float(found[1])
    if found := STAMP.search(line):
        year, month, day, hour, minute, second = map(int, found.groups())
        return datetime(year, month, day, hour, minute, second, tzinfo=UTC).timestamp()
    return float("inf")
