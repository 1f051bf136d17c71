"""Random commands on a live server and in the simulator.

A test names some steps. They are drawn at random and sent to a fresh server under MONITOR, and the
simulator replays that capture. Counts and encodings must be equal, and memory close.

A step is commands with `;` between. A word is literal, a `$variable`, or a choice such as
`NX|EX,$ttl|`, in which commas join words. `PAUSE` waits until a TTL of 3 ms has surely run out, so
nothing depends on how busy the machine is.

REDIS_SERVER names the server's program, and SEED the draws.
"""

import collections
import os
import random
import time

import redis
from real_server import NAME, Server
from sandbox import Sandbox

COUNTS = ("keyspace_hits", "keyspace_misses", "expired_keys", "expired_subkeys")
END = "end-of-capture"


def variables(draw, keys):
    return {
        "key": lambda: f"key:{draw.randrange(keys)}",
        "member": lambda: draw.choice((f"m{draw.randrange(12)}", str(draw.randrange(-3, 9)))),
        "many": lambda: f"member:{draw.randrange(2000)}",
        "value": lambda: "v" * int(2 ** draw.uniform(0, 9)) + draw.choice("ab"),
        "item": lambda: f"i{draw.getrandbits(draw.randrange(8, 200)):x}",
        "int": lambda: draw.randrange(-100, 20_000),
        "wide": lambda: draw.getrandbits(draw.randrange(1, 63)),
        "real": lambda: round(draw.uniform(-50, 50), draw.randrange(4)),
        "small": lambda: draw.randrange(12),
        "index": lambda: draw.randrange(-12, 12),
        "db": lambda: draw.randrange(3),
        # Far apart, so that GT and LT never hinge on a millisecond.
        "ttl": lambda: 1000 * draw.randrange(10, 100_000),
        "at": lambda: int(time.time()) + 1000 * draw.randrange(10, 100_000),
    }


class Family(Sandbox):
    def agrees(self, steps, keys=60, count=1500, settings=None, memory=0.01, needs=None, more=None):
        """`memory` is the share by which it may differ, beside the 2 KiB by which a flush of 8.8
        can be off. `more` makes variables."""
        settings = settings or {}
        server = Server(self.folder / f"server{len(list(self.folder.iterdir()))}",
                        {"slowlog-log-slower-than": -1, **settings})
        self.addCleanup(server.kill)
        server.start()
        if needs and not self.has(server, needs):
            self.skipTest(f"{NAME} has no {needs}")
        quantum = 8 if "Quantum size: 8" in server.call("MEMORY", "MALLOC-STATS") else 16
        flags = ["--server", NAME, "--allocator-quantum", quantum, "--base-memory", 0,
                 "--expiry", "lazy", "--replay", "as-is",
                 *(word for name, value in settings.items() for word in (f"--{name}".replace("ziplist", "listpack"), value))]
        draw = random.Random(f"{os.environ.get('SEED', 1)} {self.id()}")
        names = variables(draw, keys) | (more(draw) if more else {})
        lines, marks = self.exercise(server, [self.spell(draw, names, steps) for _ in range(count)])

        # measure() ends the server's rehashing, and a quiet second the simulator's.
        run = self.simulate([*lines, b'%.6f [0 10.0.0.1:1] "PING"' % (float(lines[-1].split()[0]) + 1)], flags)
        if self.counts_of(run) != marks[-1][1]:
            self.fail(self.first_difference(lines, marks, flags))
        real_bytes, encodings = self.measure(server)
        self.assertEqual(run.get("encodings", {}), encodings)
        self.assertAlmostEqual(run["summary"]["used_memory"], real_bytes, delta=2048 + memory * real_bytes)
        server.kill()

    @staticmethod
    def has(server, command):
        connection = server.client.connection_pool.get_connection("")
        connection.send_packed_command([f"COMMAND INFO {command}\r\n".encode()])
        found = connection.read_response()
        server.client.connection_pool.release(connection)
        return found != [None]

    @staticmethod
    def spell(draw, names, steps):
        fixed = {"same": names["key"]()}
        words = lambda text: (word for choice in text.split() for word in draw.choice(choice.split("|")).split(",") if word)
        fill = lambda word: word if word[0] != "$" or word == "$" else fixed.get(word[1:]) or str(names[word[1:]]())
        return [[fill(word) for word in words(text)] for text in draw.choice(steps).split(";")]

    @staticmethod
    def connect(server):
        return redis.UnixDomainSocketConnection(str(server.socket), socket_timeout=60)

    @staticmethod
    def ask(connection, *commands):
        connection.send_packed_command(connection.pack_commands(commands))
        replies = []
        for _ in commands:
            try:
                replies.append(connection.read_response())
            except redis.ResponseError as error:
                replies.append(error)
        return replies

    def exercise(self, server, steps):
        """The capture, and after each step its length and the server's counts."""
        client, monitor = self.connect(server), self.connect(server)
        self.ask(monitor, ["MONITOR"])
        lines, marks = [], []
        for step in steps:
            for command in step:
                if command == ["PAUSE"]:
                    time.sleep(0.006)
                else:
                    self.ask(client, command)
            *reports, _ = self.ask(client, ["INFO", "stats"], ["INFO", "keyspace"], ["ECHO", END])
            while END.encode() not in (line := monitor.read_response()):
                lines.append(line)
            fields = dict(line.split(":", 1) for line in b"".join(reports).decode().splitlines() if ":" in line)
            databases = [dict(part.split("=") for part in value.split(","))
                         for name, value in fields.items() if name[:2] == "db"]
            fields.setdefault("expired_subkeys", fields.get("expired_fields", 0))
            counts = {name: int(fields[name]) for name in COUNTS}
            counts |= {name: sum(int(db[name]) for db in databases) for name in ("keys", "expires")}
            marks.append((len(lines), counts))
        client.disconnect()
        monitor.disconnect()
        return lines, marks

    def simulate(self, lines, flags):
        return self.json_of("run", "--trace", self.write("capture.log", b"\n".join(lines) + b"\n"), *flags)["runs"][0]

    @staticmethod
    def counts_of(run):
        return {name: run["summary"][name] for name in (*COUNTS, "keys", "expires")}

    def first_difference(self, lines, marks, flags):
        good, bad = -1, len(marks) - 1
        while bad - good > 1:
            middle = (good + bad) // 2
            length, counts = marks[middle]
            good, bad = (middle, bad) if self.counts_of(self.simulate(lines[:length], flags)) == counts else (good, middle)
        length, counts = marks[bad]
        step = [line.split(b"] ", 1)[1][:200] for line in lines[marks[good][0] if good >= 0 else 0:length - 2]]
        return (f"{NAME}: after {step}\n  before    {marks[good][1]}\n  real      {counts}\n"
                f"  simulated {self.counts_of(self.simulate(lines[:length], flags))}")

    def measure(self, server):
        """The memory that a flush frees, and the live keys by type and encoding. To look at a
        stale key would delete it."""
        client = self.connect(server)
        encodings = collections.Counter()
        used_databases = [int(name[2:]) for name in server.client.info("keyspace")]
        for db in range(16):
            for key in self.ask(client, ["SELECT", db], ["KEYS", "*"])[1]:
                encodings[b"/".join(self.ask(client, ["TYPE", key], ["OBJECT", "ENCODING", key])).decode()] += 1
        client.disconnect()
        real_bytes = self.flush(server)
        # Redis 8 also frees some statistics of each database, which are no part of its keys.
        for db in used_databases:
            self.ask(server.client.connection_pool.get_connection(""), ["SELECT", db], ["SET", "k", "v"])
        return real_bytes - max(0, self.flush(server) - 128 * len(used_databases)), dict(encodings)

    def flush(self, server):
        # In one write on a new connection, so that no buffer changes between the readings. Redis 8
        # runs its cron during a flush, and that would shrink reply buffers.
        client, reading = self.connect(server), ["INFO", "memory"]
        *_, before, _, after = self.ask(client, ["DEBUG", "REPLYBUFFER", "RESIZING", 0], reading, reading,
                                        ["FLUSHALL", "SYNC"], reading)
        client.disconnect()
        used = lambda report: int(report.split(b"used_memory:")[1].split()[0])
        return used(before) - used(after)
