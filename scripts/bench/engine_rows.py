"""The ratios of the simulator proper: plain traces, TTLs, Valkey, captures and idle time."""

import os
import signal
import subprocess
import time
from pathlib import Path
from typing import Iterator

import captures
from harness import ZIPF, Bench, Command, Job, Ratio


def piped_server(bench: Bench, requests: int, pipe: Path) -> Job:
    """Only the server's time counts, and not its client's."""
    socket = bench.folder / "redis.sock"
    client = ["redis-cli", "-s", str(socket)]

    def run(wrapper: Command) -> float:
        server = subprocess.Popen(
            [*wrapper, "redis-server", "--port", "0", "--unixsocket", str(socket), "--save", ""],
            cwd=bench.folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        try:
            while not socket.exists() and server.poll() is None:
                time.sleep(0.01)
            with pipe.open("rb") as commands:
                subprocess.run([*client, "--pipe"], stdin=commands, check=True,
                               stdout=subprocess.DEVNULL)
        finally:
            os.kill(server.pid, signal.SIGTERM)
        usage = os.wait4(server.pid, 0)[2]
        return usage.ru_utime + usage.ru_stime

    return Job(requests, run)


def against_peer(bench: Bench, peer: str) -> Iterator[Ratio]:
    reads = bench.length(20_000_000)
    trace = bench.zipf_trace("zipf.oracleGeneral.bin", 1_000_000, reads)
    theirs = bench.job(reads, [
        peer, trace, *"oracleGeneral lru 100000 --ignore-obj-size 1 --num-thread 1".split()])
    for policy, label in [("allkeys-lru", "libCacheSim's exact LRU, 100,000 resident"),
                          ("exact-lru", "the same")]:
        ours = bench.simulation(f"--trace {trace} --max-keys 100000 --maxmemory-policy {policy}")
        yield Ratio(f"`{policy}` against {label}", bench.job(reads, ours), theirs)


def against_plain(bench: Bench) -> Iterator[Ratio]:
    reads, writes = bench.length(20_000_000), bench.length(5_000_000)

    def zipf(arguments: str = "", rss: str = "no") -> Job:
        return bench.job(reads, bench.simulation(
            f"{ZIPF} --maxmemory 20mb --requests {reads} {arguments}", rss))

    plain = zipf()
    write_once = bench.job(writes, bench.simulation(f"--workload write-once --requests {writes}"))
    yield Ratio("`zipf` in 20 MB with a 30 s TTL, against the same without",
                zipf("--ttl 30s"), plain)
    yield Ratio("`write-once`, where every key expires, against that plain run", write_once, plain)
    yield Ratio("`valkey-9.1` against that run, on `redis-7.0`", zipf("--server valkey-9.1"), plain)
    yield Ratio("`--rss yes` against that run", zipf(rss="yes"), plain)


def against_server(bench: Bench) -> Iterator[Ratio]:
    commands = bench.length(2_000_000)
    captures.write_mix(bench.folder / "mix.log", bench.folder / "mix.pipe", commands)
    server = piped_server(bench, commands, bench.folder / "mix.pipe")
    yield Ratio("A capture of mixed types, `--replay as-is`, against redis-server reading a pipe",
                bench.job(commands, bench.simulation("--trace mix.log --replay as-is")), server)
    yield Ratio("The same as `run` replays it by default, with inference and RSS",
                bench.job(commands, bench.simulation("--trace mix.log", rss="yes")), server)


def against_no_cycles(bench: Bench) -> Iterator[Ratio]:
    (bench.folder / "idle.csv").write_text(
        "time,op,key,size,ttl\n0,set,a,10,31536000\n2592000,get,a,,\n")
    sets = captures.write_slow_month(bench.folder / "month.log")
    for label, words, requests in [
            ("Two requests 30 days apart, one TTL pending", "--trace idle.csv", 2),
            ("A month of a SET a minute, each for a day", "--trace month.log", sets),
            ("That month on a cluster's primary of 8.8",
             "--trace month.log --server redis-8.8 --cluster-enabled yes", sets)]:
        yield Ratio(f"{label}, at hz 500, against `--expiry lazy`",
                    bench.job(requests, bench.simulation(f"{words} --hz 500")),
                    bench.job(requests, bench.simulation(f"{words} --expiry lazy")))


def against_small_set(bench: Bench) -> Iterator[Ratio]:
    def renaming(members: int) -> Job:
        capture = bench.folder / f"renames-{members}.log"
        captures.write_renames(capture, members, renames)
        return bench.job(renames, bench.simulation(f"--trace {capture.name}"))

    renames = 50_000
    yield Ratio(f"{renames:,} RENAMEs of a set of 10,000 members, against one of 10",
                renaming(10_000), renaming(10))


def ratios(bench: Bench) -> Iterator[Ratio]:
    if bench.peer:
        yield from against_peer(bench, bench.peer)
    for source in against_plain, against_server, against_no_cycles, against_small_set:
        yield from source(bench)
