"""The launchers, on a real Slurm and a real sshd."""

import json
import os
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

from daemons import output, start_slurm, start_sshd, wait_for

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"
EVICTSIM = os.environ["EVICTSIM"]
RESULTS = "50%a's results"

# Stands in for the program, to note each shard that starts, and its process.
WRAPPER = """#!/bin/sh
for word; do
    [ "$previous" != --shard ] || echo "${{word%/*}} $$" >>{folder}/started
    previous=$word
done
exec {program} "$@"
"""


def bytes_written(pid):
    return int(Path(f"/proc/{pid}/io").read_text().split()[3])


class Launcher:
    """What both launchers do. A subclass gives `script`, `engine`, `env` and `kill`."""

    @classmethod
    def scratch(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        os.chmod(scratch.name, 0o711)  # munged wants its socket within everybody's reach
        return Path(scratch.name)

    def setUp(self):
        self.folder = self.scratch()
        wrapper = self.folder / "evictsim"
        wrapper.write_text(WRAPPER.format(folder=self.folder, program=EVICTSIM))
        wrapper.chmod(0o755)
        self.env = {**self.env, "EVICTSIM": str(wrapper)}
        workload = self.folder / "it's {} $HOME; a.json"
        workload.write_text(json.dumps({"schema": 1, "requests": 1000,
                                        "classes": [{"name": "key", "keys": "20k", "rate": 1000}]}))
        self.sweep = ["--workload", str(workload), "--maxmemory-policy", "allkeys-lru",
                      "--vary", "maxmemory=2%..48%:2%"]

    def launch(self, *sweep):
        (self.folder / "started").write_text("")
        return subprocess.Popen([SCRIPTS / self.script, RESULTS, "3", *self.engine, "--", *sweep],
                                cwd=self.folder, env=self.env, text=True, stdin=subprocess.DEVNULL,
                                stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    def finish(self, launch, status):
        _, said = launch.communicate()
        self.assertEqual(launch.returncode, status, said)
        return said

    def started(self):
        return dict(line.split() for line in (self.folder / "started").read_text().splitlines())

    def test_a_killed_shard_alone_is_run_again(self):
        sweep = [*self.sweep, "--requests", "1M"]
        launch = self.launch(*sweep)
        self.kill(int(wait_for(lambda: self.started().get("2"), "shard 2")))
        self.assertIn("unfinished shards: 2;", self.finish(launch, 1))
        self.assertEqual(sorted(self.started()), ["1", "2", "3"])

        self.finish(self.launch(*sweep), 0)
        self.assertEqual(list(self.started()), ["2"])
        merged = json.loads((self.folder / RESULTS / "report/results.json").read_text())
        whole = json.loads(output(self.env, EVICTSIM, "sweep", *sweep, "--json", "-"))
        self.assertEqual(merged, whole)

        self.finish(self.launch(*sweep), 0)
        self.assertEqual(self.started(), {})
        self.assertIn("holds another sweep", self.finish(self.launch(*sweep, "--hz", "20"), 1))

    def test_a_wrong_option_is_shown_and_can_be_put_right(self):
        self.assertIn("'hzz'", self.finish(self.launch(*self.sweep, "--vary", "hzz=1,2"), 1))
        self.assertIn("leave out --out", self.finish(self.launch(*self.sweep, "--out=x"), 2))
        self.finish(self.launch(*self.sweep), 0)


class Slurm(Launcher, unittest.TestCase):
    script, engine = "sweep-slurm", ["--time", "10"]

    @classmethod
    def setUpClass(cls):
        cls.env = start_slurm(cls, cls.scratch())

    def kill(self, pid):
        job = output(self.env, "squeue", "--noheader", "--format=%F").split()[0]
        subprocess.run(["scancel", f"{job}_2"], env=self.env, check=True)

    def test_a_cancelled_shard_keeps_its_finished_runs(self):
        # Runs go in order of their input, so the short ones are over when the long ones begin.
        sweep = [*self.sweep[:4], "--vary", "maxmemory=2mb,3mb,4mb,5mb,6mb,7mb",
                 "--vary", "requests=1k,10M"]
        launch = self.launch(*sweep)
        pid = int(wait_for(lambda: self.started().get("2"), "shard 2"))
        wait_for(lambda: bytes_written(pid) > 10**7, "the long input")
        self.kill(pid)
        self.assertIn("runs are kept", self.finish(launch, 1))
        self.finish(self.launch(*sweep), 0)
        self.assertIn("has 2 of 4 runs", (self.folder / RESULTS / "shard-2.log").read_text())

    def test_a_launch_is_refused_while_the_last_is_queued(self):
        self.engine = ["--hold"]
        held = self.launch(*self.sweep)
        wait_for(lambda: output(self.env, "squeue", "--noheader"), "the job")
        self.assertIn("still in the queue", self.finish(self.launch(*self.sweep), 1))
        output(self.env, "scancel", "--partition=all")
        self.assertIn("unfinished shards: 1 2 3;", self.finish(held, 1))


class Ssh(Launcher, unittest.TestCase):
    script = "sweep-ssh"

    @classmethod
    def setUpClass(cls):
        folder = cls.scratch()
        cls.engine = ["--ssh", start_sshd(cls, folder), "--sshlogin", "node",
                      "--workdir", str(folder / "home")]
        cls.env = {**os.environ, "HOME": str(folder)}

    def kill(self, pid):
        self.assertIn(b"SSH_CONNECTION=127.0.0.1", Path(f"/proc/{pid}/environ").read_bytes())
        os.kill(pid, signal.SIGKILL)
