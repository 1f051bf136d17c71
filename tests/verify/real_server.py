"""A real server of the tests' own, and a connection to it. REDIS_SERVER names the program."""

import os
import re
import shutil
import signal
import socket
import subprocess
import time

PROGRAM = shutil.which(os.environ.get("REDIS_SERVER", "redis-server"))
BANNER = subprocess.run([PROGRAM, "--version"], check=True, capture_output=True, text=True).stdout
RELEASE = tuple(map(int, re.search(r"v=(\d+)\.(\d+)", BANNER).groups()))
NAME = "{}-{}.{}".format("valkey" if "Valkey" in BANNER else "redis", *RELEASE)


def wait_until(condition, what):
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited in vain for {what}")
        time.sleep(0.02)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    """Its expiry cycles are off, so that stale keys stay for as long as a test needs them."""

    def __init__(self, folder, settings):
        folder.mkdir()
        self.socket = folder / "socket"
        self.settings = {"port": 0, "bind": "127.0.0.1", "unixsocket": self.socket, "dir": folder,
                         "save": "", "repl-diskless-sync": "no", **settings}
        if RELEASE >= (7, 0):
            self.settings |= {"enable-debug-command": "yes", "latency-tracking": "no"}
        self.process = self.stream = None

    def start(self):
        words = [str(word) for name, value in self.settings.items() for word in (f"--{name}", value)]
        self.process = subprocess.Popen([PROGRAM, *words], stdout=subprocess.DEVNULL,
                                        start_new_session=True)
        wait_until(self.connect, "the server's socket")
        wait_until(lambda: self.info()["loading"] == 0, "the server to load")
        self.call("DEBUG", "SET-ACTIVE-EXPIRE", 0)

    def connect(self):
        assert self.process.poll() is None, "the server ended"
        with socket.socket(socket.AF_UNIX) as connection:
            if connection.connect_ex(str(self.socket)) == 0:
                connection.settimeout(60)
                self.stream = connection.makefile("rwb")
        return self.stream

    def kill(self):
        """With any child that it has forked."""
        if self.process:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
        if self.stream:
            self.stream.close()
        self.process = self.stream = None

    def call(self, *words):
        parts = [str(word).encode() for word in words]
        self.stream.write(b"*%d\r\n" % len(parts))
        self.stream.write(b"".join(b"$%d\r\n%s\r\n" % (len(part), part) for part in parts))
        self.stream.flush()
        return self.reply()

    def reply(self):
        line = self.stream.readline().decode().strip()
        assert line and line[0] != "-", f"the server answered {line!r}"
        if line == "$-1":
            return None
        if line[0] == "$":
            return self.stream.read(int(line[1:]) + 2)[:-2].decode()
        if line[0] == "*":
            return [self.reply() for _ in range(int(line[1:]))]
        return int(line[1:]) if line[0] == ":" else line[1:]

    def info(self):
        """With `keys` and `dels`, the number of DEL and UNLINK commands that it has run."""
        text = self.call("INFO", "all")
        fields = {name: int(value) if value.isdigit() else value
                  for name, value in re.findall(r"^(\w+):(.*)\r$", text, re.M)}
        fields["keys"] = sum(map(int, re.findall(r"^db\d+:keys=(\d+)", text, re.M)))
        fields["dels"] = sum(map(int, re.findall(r"^cmdstat_(?:del|unlink):calls=(\d+)", text, re.M)))
        return fields
