"""Applies Foghorn's first step to each group that a play left looping, plays those again, and says whether that cured them."""

import itertools
import json
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from . import evidence, paste
from .build import Build
from .play import perform
from .spec import Fault, Fleet, Group, Traffic
from .watch import OPEN, Watcher

LOOPS = ("eviction-loop", "session-loop", "transaction-loop", "redelivery-loop")
NO_EXCUSE = ("evicted", "no-consumers")  # these would be open too if the app had never started
BACKLOG_AGE = 10  # seconds; a younger record may only be on its way

Finding = dict[str, Any]


@dataclass(frozen=True)
class Run:
    """A play that went to its end."""

    out: Path
    zero: float
    seconds: int
    groups: list[str]
    open: dict[str, list[Finding]]

    @staticmethod
    def load(out: Path) -> "Run":
        if not (out / "run.json").exists():
            raise Fault(f"{out} holds no finished run")
        if not (out / OPEN).exists():
            raise Fault(f"{out} has no {OPEN}: its play needs a --foghorn that answers to the end")
        run = json.loads((out / "run.json").read_text())
        return Run(out, run["zero"], run["seconds"], run["groups"], json.loads((out / OPEN).read_text()))

    def seen(self, group: Group, fleet: Fleet) -> evidence.Evidence:
        return evidence.gather(group, fleet, self.out, self.zero, self.seconds)


def cure(fleet: Fleet, only: str, seconds: int, build: Build, brokers: str, out: Path, foghorn: str) -> bool:
    """Prints a line for each looping group, and returns whether all are cured."""
    before = Run.load(out)
    chosen = [group for group in fleet.groups if group.name in before.groups and re.search(only, group.name)]
    looping = [(group, finding) for group in chosen if (finding := loop_of(group, fleet, before))]
    if not looping:
        raise Fault(f"none of the {len(chosen)} groups was looping when the play in {out} ended")

    treated: list[Group] = []
    applied: dict[str, str] = {}
    for group, finding in looping:
        pasted = first_step(finding).get("paste") or ""
        try:
            treated.append(paste.apply(group, pasted))
        except paste.Unusable as error:
            print(f"NOT CURED: {group.name}: {error}; Foghorn said {describe(finding)}", flush=True)
            continue
        applied[group.name] = f"for {finding['code']}, applied {' and '.join(paste.statements(pasted))}"

    cured = 0
    if treated:
        folder = next(folder for n in itertools.count(1) if not (folder := out / f"cure-{n}").exists())
        again = sequel(fleet, treated, seconds, folder.name)
        perform(again, build, brokers, folder, Watcher(foghorn, folder), awaits_joins=False)
        after = Run.load(folder)
        for group in again.groups:
            if group.name in applied:
                cured += report(group.name, applied[group.name], after.seen(group, again), after.open.get(group.name, []))
    print(f"cured {cured}/{len(looping)}")
    return cured == len(looping)


def loop_of(group: Group, fleet: Fleet, run: Run) -> Finding | None:
    """The finding whose advice is to be tried, if the group was looping at the end."""
    findings = run.open.get(group.name, [])
    if loops := [f for f in findings if f["code"] in LOOPS]:
        return loops[0]
    if evicted := [f for f in findings if f["code"] == "evicted"]:
        seen = run.seen(group, fleet)
        if len(seen.mishaps["poll timeouts"]) >= 2 and seen.oldest > BACKLOG_AGE:
            return evicted[0]
    return None


def sequel(fleet: Fleet, treated: list[Group], seconds: int, suffix: str) -> Fleet:
    """The treated groups, as slow as their trouble left them, with calm traffic on their topics."""
    groups = [replace(g, start=0, trouble=0, slow_member_from=0, redeploys=False, dies=False, pauses=False) for g in treated]

    # Under its old name, a worker would start every stored connector with its old settings.
    workers = [replace(g, name=f"{g.name}-{suffix}") for g in fleet.groups if any(g.name == sink.of for sink in groups)]
    groups = [replace(g, of=f"{g.of}-{suffix}") if g.of else g for g in groups]

    topics = {group.topic for group in groups}
    feeds = {topic: replace(fleet.feeds[topic], traffic=calm(traffic)) for topic, traffic in fleet.traffic.items() if topic in topics}
    return Fleet(seconds, workers + groups, feeds)


def calm(traffic: Traffic) -> Traffic:
    return Traffic(rate=traffic.rate, partitions=traffic.partitions, record_ms=traffic.record_ms, keys=traffic.keys, compact=traffic.compact)


def report(name: str, applied: str, seen: evidence.Evidence, findings: list[Finding]) -> bool:
    """Prints the group's line, and returns whether it is cured."""
    mishaps = [f"{len(times)} {kind}" for kind, times in seen.mishaps.items() if times]
    looping = any(f["code"] in LOOPS for f in findings)
    excused = any(f["severity"] != "notice" and f["code"] not in NO_EXCUSE for f in findings)
    cured = not mishaps and not looping and (seen.handled > 0 or excused)
    parts = [
        applied,
        ", ".join(mishaps) or "no mishaps",
        f"{seen.handled} handled",
        f"open: {', '.join(describe(f) for f in findings) or 'nothing'}",
    ]
    print(f"{'cured' if cured else 'NOT CURED'}: {name}: {'; '.join(parts)}")
    return cured


def first_step(finding: Finding) -> dict[str, Any]:
    return dict(finding["steps"][0]) if finding["steps"] else {}


def describe(finding: Finding) -> str:
    return f"{finding['code']} ({finding['severity']}: {first_step(finding).get('text', 'no step')})"
