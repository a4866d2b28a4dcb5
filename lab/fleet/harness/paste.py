"""Applies the lines that a finding says to paste. Each app takes only its own syntax, as its real source would."""

import re
from dataclasses import replace

from .spec import Group

COMMENTS = ("#", "//")
PROPERTY = re.compile(r"(?!spring\.)([a-z][a-z.]*)=(\S+)")
OVERRIDE = re.compile(r'"consumer\.override\.([a-z.]+)": *"([^"]+)",?')
CONSUME = re.compile(r"consumer\.consume\(num_messages=(\d+)\)")
KEYWORD = re.compile(r"([a-z_]+)=(\d+),?")
OPTION = re.compile(r"([a-zA-Z]+): *(\d+),?")
DURATION = re.compile(r"config\.([\w.]+) = (\d+) \* time\.(Millisecond|Second|Minute)")
MILLIS = {"Millisecond": 1, "Second": 1000, "Minute": 60_000}
SARAMA_PROPS = {
    "Consumer.Group.Rebalance.Timeout": "rebalance.timeout.ms",
    "Consumer.Group.Session.Timeout": "session.timeout.ms",
    "Net.ReadTimeout": "read.timeout.ms",
}


class Unusable(Exception):
    """The advice cannot be applied as printed."""


def statements(paste: str) -> list[str]:
    lines = [line.strip() for line in paste.splitlines()]
    return [line for line in lines if line and not line.startswith(COMMENTS)]


def apply(group: Group, paste: str) -> Group:
    lines = statements(paste)
    if not lines:
        raise Unusable("the first step has nothing to paste")
    for line in lines:
        if group.app == "confluent" and (found := CONSUME.fullmatch(line)):
            group = replace(group, batch=int(found[1]))
        else:
            key, value = setting(group, line)
            group = replace(group, props=group.props | {key: value})
    return group


def setting(group: Group, line: str) -> tuple[str, str | int]:
    """The line as one of the group's `props`."""
    takes_properties = group.runtime in ("jvm", "jvm-legacy") or group.app == "confluent"
    if takes_properties and (found := PROPERTY.fullmatch(line)):
        return found[1], found[2]
    if group.app == "connect-sink" and (found := OVERRIDE.fullmatch(line)):
        return found[1], found[2]
    if group.app == "aiokafka" and (found := KEYWORD.fullmatch(line)):
        return found[1].replace("_", "."), int(found[2])
    if group.app == "kafkajs" and (found := OPTION.fullmatch(line)):
        return found[1], int(found[2])
    if group.app == "sarama" and (found := DURATION.fullmatch(line)) and found[1] in SARAMA_PROPS:
        return SARAMA_PROPS[found[1]], int(found[2]) * MILLIS[found[3]]
    raise Unusable(f"{group.app} cannot take `{line}`")
