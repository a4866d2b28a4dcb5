"""member.py BROKERS NAME [KEY=VALUE...]: runs the Python snippet."""

import signal
import sys
import threading
import time

from confluent_kafka import Message
from snippet import consume  # type: ignore[import-not-found]  # `build` cuts it out of the page


def handle(message: Message) -> None:
    """A record's value is its cost in milliseconds. Any other value is an error that quotes it."""
    time.sleep(int(message.value() or b"") / 1000)
    print(message.partition(), message.offset(), flush=True)


def main(brokers: str, name: str, *properties: str) -> None:
    config = {"bootstrap.servers": brokers, "group.id": name, "auto.offset.reset": "earliest"}
    config |= dict(pair.split("=", 1) for pair in properties)
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    consume(config, [name], handle, stopping)


if __name__ == "__main__":
    main(*sys.argv[1:])
