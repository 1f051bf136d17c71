"""Times advise on a made-up bundle: a minute of 50,000 commands a second, from a full LRU cache."""

import itertools
import json
import random
import struct
import subprocess
from collections import OrderedDict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from harness import Bench, heading, row

START_S, SECONDS, COMMANDS_PER_S = 1_767_258_000, 60, 50_000
KEYS, HELD_KEYS, MAXMEMORY = 1_500_000, 250_000, 96 << 20
# A prefix, the bytes of its values, and their TTL.
KINDS = [("page", 400, 120), ("user", 200, 600), ("api", 100, 3600)]


def numbers() -> Iterator[int]:
    chance, weights = random.Random(1), list(itertools.accumulate(n**-0.95 for n in range(1, KEYS + 1)))
    while True:
        yield from chance.choices(range(KEYS), cum_weights=weights, k=100_000)


class Cache:
    """Exact LRU, with a deadline and a time of last use for each key."""

    def __init__(self) -> None:
        self.keys: OrderedDict[int, tuple[float, float]] = OrderedDict()
        self.hits = self.misses = self.evicted = 0

    def fetch(self, number: int, now_s: float) -> bool:
        deadline_s = self.keys.pop(number, (0, 0))[0]
        is_hit = deadline_s > now_s
        self.keys[number] = (deadline_s if is_hit else now_s + KINDS[number % 3][2], now_s)
        self.hits += is_hit
        self.misses += not is_hit
        if len(self.keys) > HELD_KEYS:
            self.keys.popitem(last=False)
            self.evicted += 1
        return is_hit

    def info(self, now_s: int) -> str:
        return (f"# Server\nredis_version:7.0.15\nserver_time_usec:{now_s}000000\n# Memory\n"
                f"used_memory:{MAXMEMORY}\nmaxmemory:{MAXMEMORY}\nmaxmemory_policy:allkeys-lru\n# Stats\n"
                f"evicted_keys:{self.evicted}\nkeyspace_hits:{self.hits}\nkeyspace_misses:{self.misses}\n"
                f"# Keyspace\ndb0:keys={len(self.keys)},expires={len(self.keys)},avg_ttl=0\n")

    def snapshot(self) -> bytes:
        def text(value: str) -> bytes:
            return struct.pack(">H", 0x4000 | len(value)) + value.encode()

        parts = [b"REDIS0009\xfa", text("ctime"), text(str(START_S)), b"\xfe\0"]
        for number, (deadline_s, used_s) in self.keys.items():
            prefix, size, _ = KINDS[number % 3]
            parts += [b"\xfc", struct.pack("<q", int(deadline_s * 1000)), b"\xf8",
                      struct.pack(">H", 0x4000 | int(START_S - used_s)), b"\0",
                      text(f"{prefix}:{number}"), text("x" * size)]
        return b"".join([*parts, b"\xff", bytes(8)])


def write_bundle(folder: Path) -> None:
    cache, wanted, history = Cache(), numbers(), 1_500_000
    for step in range(history):
        cache.fetch(next(wanted), START_S - (history - step) / 40_000)
    (folder / "dump.rdb").write_bytes(cache.snapshot())
    (folder / "info-start.txt").write_text(cache.info(START_S))
    with open(folder / "monitor.log", "w") as log:
        count = 0
        while count < SECONDS * COMMANDS_PER_S:
            number, now_s = next(wanted), START_S + count / COMMANDS_PER_S
            prefix, size, ttl_s = KINDS[number % 3]
            start, key = f"{now_s:.6f} [0 10.0.0.5:41822]", f"{prefix}:{number}"
            log.write(f'{start} "GET" "{key}"\n')
            count += 1
            if not cache.fetch(number, now_s):
                log.write(f'{start} "SET" "{key}" "{"x" * size}" "EX" "{ttl_s}"\n')
                count += 1
    subprocess.run(["zstd", "-q1", "--rm", folder / "monitor.log", folder / "dump.rdb"], check=True)
    (folder / "info-end.txt").write_text(cache.info(START_S + SECONDS))


def report(bench: Bench) -> None:
    folder = bench.folder / "bundle"
    folder.mkdir()
    # Apart, since a program's peak memory starts from that of the process that runs it.
    with ProcessPoolExecutor(1) as pool:
        pool.submit(write_bundle, folder).result()
    cost = bench.once(bench.evictsim("advise --capture bundle --threads 2 --json -"))
    heading(f"`advise` on {SECONDS} s of {COMMANDS_PER_S:,} commands a second, with {HELD_KEYS:,} keys held",
            "Changes tried", "Seconds on two threads", "CPU s", "Peak MiB")
    row(str(len(json.loads(cost.output)["changes"]) - 1), f"{cost.wall_s:.1f}", f"{cost.cpu_s:.1f}",
        str(cost.peak_bytes >> 20))
