#!/usr/bin/env python3
"""Prints evictsim's speed as Markdown tables, beside libCacheSim's if CACHESIM names its program.

Programs that are compared run in turn, several times, and each keeps its least CPU time: noise
only ever adds time.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Dict, List, Optional, Sequence

REQUESTS = 20_000_000
MIB = 1 << 20

# Our policy, the peer's that it is held against, and whether the two must miss equally often.
PAIRS = [
    ("exact-lru", "lru", True),
    ("allkeys-lru", "lru", False),
    ("allkeys-lfu", "lru", False),
    ("fifo", "fifo", True),
    ("sieve", "sieve", True),
    ("s3fifo", "s3fifo", False),
    ("arc", "arc", True),
    ("belady", "belady", True),
]

Command = Sequence[str]


@dataclass
class Cost:
    cpu_s: float
    wall_s: float
    peak_bytes: int
    output: str

    def summary(self) -> Dict[str, float]:
        return json.loads(self.output)["runs"][0]["summary"]


@dataclass
class Bench:
    build: Path
    folder: Path
    peer: Optional[str]
    rounds: int

    def evictsim(self, arguments: str) -> List[str]:
        return [str(self.build / "evictsim"), *arguments.split()]

    def simulation(self, arguments: str) -> List[str]:
        return self.evictsim(f"run --threads 1 --json - {arguments}")

    def once(self, command: Command) -> Cost:
        began = time.perf_counter()
        with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
            child = subprocess.Popen(command, cwd=self.folder, stdout=output, stderr=errors)
            _, status, usage = os.wait4(child.pid, 0)
            wall_s = time.perf_counter() - began
            output.seek(0)
            errors.seek(0)
            if status:
                sys.exit(f"failed: {' '.join(command)}\n{errors.read()}")
            peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
            return Cost(usage.ru_utime + usage.ru_stime, wall_s, peak_bytes, output.read())

    def one_after_another(self, commands: Sequence[Command]) -> Cost:
        costs = [self.once(command) for command in commands]
        return Cost(sum(cost.cpu_s for cost in costs), sum(cost.wall_s for cost in costs),
                    max(cost.peak_bytes for cost in costs), costs[-1].output)

    def in_turn(self, *commands: Command) -> List[Cost]:
        return self.jobs_in_turn(*([command] for command in commands))

    def jobs_in_turn(self, *jobs: Sequence[Command]) -> List[Cost]:
        """A job is timed whole: the sum of its commands' least times would flatter it."""
        rounds = [[self.one_after_another(job) for job in jobs] for _ in range(self.rounds)]
        best = [min(costs, key=lambda cost: cost.cpu_s) for costs in zip(*rounds)]
        for cost, costs in zip(best, zip(*rounds)):
            cost.wall_s = min(other.wall_s for other in costs)
        return best

    def zipf_trace(self, name: str, keys: int) -> str:
        self.once(self.evictsim(
            f"generate --workload zipf --keys {keys} --skew 1 --requests {REQUESTS} --rate 10000 "
            f"-o {name}"))
        return name


def heading(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    row(*columns)
    print("|" + "---|" * len(columns))


def row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def peer_miss_ratio(cost: Cost) -> float:
    return float(re.findall(r"miss ratio ([0-9.]+)", cost.output)[0])


def race(bench: Bench, label: str, ours: Command, theirs: Command, same_misses: bool) -> Cost:
    cost, *peer = bench.in_turn(ours, *([[bench.peer, *theirs]] if bench.peer else []))
    cells = [label, f"{cost.cpu_s:.2f}", f"{REQUESTS / cost.cpu_s / 1e6:.1f}M"]
    if peer:
        if same_misses and abs(1 - cost.summary()["hit_ratio"] - peer_miss_ratio(peer[0])) > 1e-4:
            sys.exit(f"{label}: the two programs' miss ratios differ, so their work does too")
        cells += [f"`{theirs[2]}`", f"{peer[0].cpu_s:.2f}", f"{peer[0].cpu_s / cost.cpu_s:.1f}x"]
    row(*cells)
    return cost


def against_peer(bench: Bench, keys: int, resident: int) -> None:
    # The peer runs belady only on a file named so.
    binary = bench.zipf_trace("zipf.oracleGeneral.bin", keys)
    text = bench.zipf_trace("zipf.csv", keys)
    peer_options = f"{resident} --ignore-obj-size 1 --num-thread 1"

    def ours(trace: str, policy: str) -> Command:
        return bench.simulation(f"--trace {trace} --max-keys {resident} --maxmemory-policy {policy}")

    heading(f"Zipf 1.0 over {keys:,} keys, {resident:,} resident, {REQUESTS:,} requests",
            "Policy", "CPU s", "Requests/s",
            *(["Peer's policy", "Peer's CPU s", "Ratio"] if bench.peer else []))
    costs = [race(bench, f"`{policy}`", ours(binary, policy),
                  f"{binary} oracleGeneral {theirs} {peer_options}".split(), same)
             for policy, theirs, same in PAIRS]
    columns = "time-col=1,obj-id-col=3,obj-size-col=4,has-header=true,obj-id-is-num=false"
    race(bench, "`allkeys-lru`, CSV", ours(text, "allkeys-lru"),
         f"{text} csv lru {peer_options} -t {columns}".split(), False)
    floor, = bench.in_turn([str(bench.build / "scripts/bench/floor"), binary, str(resident)])
    print(f"\nThe floor takes {floor.cpu_s:.2f} s. `exact-lru` takes "
          f"{costs[0].cpu_s / floor.cpu_s:.1f} times that, and `allkeys-lru` "
          f"{costs[1].cpu_s / floor.cpu_s:.1f} times.")


def report_runs(bench: Bench, title: str, cases: Dict[str, str],
                measure: Callable[[Command], Cost]) -> None:
    heading(title, "Case", "Requests", "Keys at the end", "CPU s", "Requests/s", "Peak MiB")
    for label, arguments in cases.items():
        cost = measure(bench.simulation(arguments))
        summary = cost.summary()
        row(label, f"{summary['requests']:,}", f"{summary['keys']:,}", f"{cost.cpu_s:.2f}",
            f"{summary['requests'] / cost.cpu_s / 1e6:.1f}M", f"{cost.peak_bytes / MIB:,.0f}")


ZIPF = "--workload zipf --keys 1M --skew 1 --rate 10000 --maxmemory-policy allkeys-lru"


def workloads(bench: Bench) -> None:
    report_runs(bench, "Built-in workloads, generating the requests included", {
        "`zipf`, `allkeys-lru` in 20 MB": f"{ZIPF} --maxmemory 20mb --requests 20M",
        "the same on `valkey-9.1`": f"{ZIPF} --maxmemory 20mb --requests 20M --server valkey-9.1",
        "`zipf` with a 30 s TTL": f"{ZIPF} --ttl 30s --requests 20M",
        "`write-once`, where every key expires": "--workload write-once --requests 5M",
        "`mass-expiry`": "--workload mass-expiry",
        "30 idle days after `zipf`": f"{ZIPF} --requests 100k --duration 30d",
    }, lambda command: bench.in_turn(command)[0])


def scale(bench: Bench) -> None:
    filling = "--workload loop --keys 50M --requests 50M"
    report_runs(bench, "Scale, each run once", {
        "100M requests": f"{ZIPF} --max-keys 100k --requests 100M",
        "1,000M requests": f"{ZIPF} --max-keys 100k --requests 1000M",
        "50M keys": filling,
        "50M keys, `--miss-causes no`": f"{filling} --miss-causes no",
        "50M keys with a TTL, `--miss-causes no`": f"{filling} --ttl 1w --miss-causes no",
        "50M keys, `exact-lru`, `--miss-causes no`":
            f"{filling} --maxmemory-policy exact-lru --miss-causes no",
    }, bench.once)


def sweep(bench: Bench) -> None:
    values = [1, 2, 4, 8, 16, 32, 64, 128]
    axis = ",".join(map(str, values))
    workload = "--workload zipf --requests 2M"
    bench.once(bench.evictsim(f"generate {workload} -o sweep.csv"))
    heading("A sweep of 64 runs of 2M requests", "Input", "Way", "Wall s", "CPU s", "Speed-up")
    for name, source in ("`zipf`", workload), ("the same, as CSV", "--trace sweep.csv"):
        work = f"{source} --maxmemory 4mb --maxmemory-policy allkeys-lfu"
        grid = f"sweep {work} --vary lfu-log-factor={axis} --vary lfu-decay-time={axis} --threads"
        singles = [bench.evictsim(f"run {work} --lfu-log-factor {factor} --lfu-decay-time {decay}")
                   for factor in values for decay in values]
        costs = bench.jobs_in_turn([bench.evictsim(f"{grid} 1")], [bench.evictsim(f"{grid} 2")],
                                   singles)
        for way, cost in zip(("one thread", "two threads", "64 single runs"), costs):
            row(name, way, f"{cost.wall_s:.2f}", f"{cost.cpu_s:.2f}",
                f"{costs[0].wall_s / cost.wall_s:.2f}x")


PARTS: Dict[str, Callable[[Bench], None]] = {
    "small": lambda bench: against_peer(bench, 1_000_000, 100_000),
    "large": lambda bench: against_peer(bench, 10_000_000, 1_000_000),
    "workloads": workloads,
    "sweep": sweep,
    "scale": scale,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    peer = os.environ.get("CACHESIM")
    with tempfile.TemporaryDirectory(prefix="evictsim-bench-") as folder:
        bench = Bench(options.build.resolve(), Path(folder),
                      os.path.abspath(peer) if peer else None, options.rounds)
        for part in options.parts:
            PARTS[part](bench)


if __name__ == "__main__":
    main()
