"""Restarts, replicas and failovers: each step is taken on real servers, and noted for evictsim."""

import time

import real_server
from real_server import Server, free_port, wait_until
from sandbox import Sandbox

VALUE_BYTES = 4000
STALE, LASTING, LATER = range(100), range(100, 150), range(150, 170)
ALL, HOT = range(1000), range(0, 1000, 2)
# Evicting 40% of the keys spares the hot ones if the server knows them, and else 60% of them.
SHED_BYTES = 400 * 4096
KNOWN, FORGOTTEN = 1, 0.6


class Twins(Sandbox):
    def start(self, policy="noeviction", aof=False, replica=False, replica_reads=False):
        self.doCleanups()
        self.setUp()
        settings = {"maxmemory-policy": policy, "lfu-decay-time": 0, "maxmemory-samples": 10}
        self.options = [f"--{name}={value}" for name, value in settings.items()]
        self.options += ["--expiry=lazy", f"--server={real_server.NAME}"]
        port = free_port() if replica else 0
        self.master = self.reader = self.serve("master", {
            **settings, "port": port, "appendonly": "yes" if aof else "no", "appendfsync": "no"})
        self.replica = None
        if replica:
            self.replica = self.serve("replica", settings)
            self.replica.call("REPLICAOF", "127.0.0.1", port)
            wait_until(lambda: self.replica.info()["master_link_status"] == "up", "the first sync")
            self.reader = self.replica if replica_reads else self.master
            self.options += ["--replica=yes", f"--replica-read-share={int(replica_reads)}"]
        self.rows = ["time,op,key,size,ttl"]
        self.options.append(f"--start-time={time.time():.3f}")
        self.origin = time.monotonic()

    def serve(self, name, settings):
        server = Server(self.folder / name, settings)
        self.addCleanup(server.kill)
        server.start()
        return server

    def now(self):
        return f"{time.monotonic() - self.origin:.6f}"

    def note(self, event):
        self.options += ["--at", f"{self.now()}s:{event}"]

    def settle(self):
        if self.replica:
            sent = self.master.info()["master_repl_offset"]
            wait_until(lambda: self.replica.info()["slave_repl_offset"] >= sent, "the replica")

    def set(self, keys, ttl_ms=None):
        for key in keys:
            self.master.call("SET", f"k{key}", "x" * VALUE_BYTES, *(["PX", ttl_ms] if ttl_ms else []))
            self.rows.append(f"{self.now()},set,k{key},{VALUE_BYTES},{ttl_ms / 1e3 if ttl_ms else ''}")
        self.settle()

    def get(self, keys):
        """Returns the hits."""
        hits = 0
        for key in keys:
            hits += self.reader.call("GET", f"k{key}") is not None
            self.rows.append(f"{self.now()},get,k{key},,")
        self.settle()
        return hits

    def fill_with_stale_keys(self):
        self.set(STALE, ttl_ms=50)
        self.set(LASTING)
        time.sleep(0.1)

    def scan(self):
        self.note("scan")
        self.assertEqual(self.master.call("SCAN", 0, "COUNT", 100_000)[0], "0")
        time.sleep(0.05)
        self.settle()

    def restart(self, kind):
        self.note(f"restart={kind}")
        if kind == "rdb":
            self.master.call("SAVE")
        elif kind == "aof-rewritten":
            self.master.call("BGREWRITEAOF")
            wait_until(lambda: not self.master.info()["aof_rewrite_in_progress"], "the rewrite")
        self.master.kill()
        self.master.start()

    def fail_over(self):
        self.note("failover")
        self.master.kill()
        self.replica.call("REPLICAOF", "NO", "ONE")
        self.master = self.reader = self.replica
        self.replica = None

    def shed(self):
        """Lowers each server's limit to the same distance below its own use."""
        limit = self.simulated()["used_memory"] - SHED_BYTES
        info = self.master.info()
        real_limit = info["used_memory"] - info["mem_not_counted_for_evict"] - SHED_BYTES
        self.note(f"maxmemory={limit}")
        self.master.call("CONFIG", "SET", "maxmemory", real_limit)
        wait_until(lambda: self.master.info()["evicted_keys"] > 350, "the evictions")
        time.sleep(0.1)
        self.master.call("CONFIG", "SET", "maxmemory", 0)
        self.settle()

    def simulated(self):
        trace = self.write("trace.csv", "\n".join(self.rows) + "\n")
        results = self.json_of("run", "--trace", trace, "--duration", self.now(), *self.options)
        return results["runs"][0]["summary"]

    def assert_both(self, metric, real, expected):
        self.assertEqual((real, self.simulated()[metric]), (expected, expected), metric)


class Restarts(Twins):
    def test_an_rdb_holds_stale_keys_and_loading_drops_them_uncounted(self):
        self.start()
        self.fill_with_stale_keys()
        self.restart("rdb")
        real = self.master.info()
        self.assert_both("keys", real["keys"], 50)
        self.assert_both("expired_keys", real["expired_keys"], 0)
        if real_server.RELEASE >= (7, 0):
            dropped = real["rdb_last_load_keys_expired"]
            self.assert_both("rdb_last_load_keys_expired", dropped, 100)
            self.assert_both("rdb_saved_keys", dropped + real["rdb_last_load_keys_loaded"], 150)

    def test_a_crash_goes_back_to_the_last_save(self):
        self.start()
        self.fill_with_stale_keys()
        self.note("save")
        self.master.call("SAVE")
        self.set(LATER)
        self.restart("crash")
        self.assert_both("keys", self.master.info()["keys"], 50)

    def test_an_aof_brings_stale_keys_back_to_expire(self):
        for kind in ("aof", "aof-rewritten"):
            with self.subTest(kind):
                self.start(aof=True)
                self.fill_with_stale_keys()
                self.restart(kind)
                self.assert_both("keyspace_hits", self.get([*STALE, *LASTING]), 50)
                self.assert_both("expired_keys", self.master.info()["expired_keys"], 100)


class Replicas(Twins):
    def test_a_replica_hides_stale_keys_and_keeps_them_until_the_masters_del(self):
        self.start(replica=True, replica_reads=True)
        self.fill_with_stale_keys()
        self.assert_both("keyspace_hits", self.get([*STALE, *LASTING]), 50)
        self.assert_both("keyspace_misses", self.replica.info()["keyspace_misses"], 100)
        self.assert_both("replica_keys", self.replica.info()["keys"], 150)
        self.assert_both("keys", self.master.info()["keys"], 150)
        self.scan()
        self.assert_both("replica_keys", self.replica.info()["keys"], 50)
        self.assert_both("propagated_dels", self.replica.info()["dels"], 100)
        self.assertEqual(self.replica.info()["expired_keys"], 0)

    def test_a_replica_follows_the_masters_evictions(self):
        self.start("allkeys-random", replica=True)
        self.set(ALL)
        self.shed()
        master, replica, ours = self.master.info(), self.replica.info(), self.simulated()
        self.assertEqual((replica["keys"], replica["dels"], replica["evicted_keys"]),
                         (master["keys"], master["evicted_keys"], 0))
        self.assertEqual((ours["replica_keys"], ours["propagated_dels"]),
                         (ours["keys"], ours["evicted_keys"]))
        self.assertAlmostEqual(ours["replica_keys"], replica["keys"], delta=30)

    def test_promotion_purges_nothing_but_lets_keys_expire(self):
        self.start(replica=True)
        self.fill_with_stale_keys()
        self.fail_over()
        self.assert_both("keys", self.master.info()["keys"], 150)
        self.get(STALE[:30])
        self.assert_both("expired_keys", self.master.info()["expired_keys"], 30)
        self.assert_both("keys", self.master.info()["keys"], 120)


class UsageData(Twins):
    """Whether a server still knows its hot keys shows in which ones it evicts."""

    def warm(self, policy, **how):
        self.start(policy, **how)
        self.set(ALL)
        if policy == "allkeys-lru":
            time.sleep(2.2)  # the LRU clock counts whole seconds
        self.get(HOT)

    def assert_hot_keys(self, expected):
        self.shed()
        before = self.simulated()["keyspace_hits"]
        real = self.get(HOT) / len(HOT)
        ours = (self.simulated()["keyspace_hits"] - before) / len(HOT)
        self.assertAlmostEqual(real, expected, delta=0.1, msg="real")
        self.assertAlmostEqual(ours, expected, delta=0.1, msg="simulated")

    def test_it_survives_a_restart_unless_the_log_is_plain(self):
        for policy in ("allkeys-lfu", "allkeys-lru"):
            for kind, expected in ("rdb", KNOWN), ("aof-rewritten", KNOWN), ("aof", FORGOTTEN):
                with self.subTest(policy=policy, restart=kind):
                    self.warm(policy, aof=kind != "rdb")
                    self.restart(kind)
                    self.assert_hot_keys(expected)

    def test_a_promoted_replica_knows_only_the_reads_that_it_served(self):
        for policy in ("allkeys-lfu", "allkeys-lru"):
            for replica_reads, expected in (False, FORGOTTEN), (True, KNOWN):
                with self.subTest(policy=policy, replica_reads=replica_reads):
                    self.warm(policy, replica=True, replica_reads=replica_reads)
                    self.fail_over()
                    self.assert_hot_keys(expected)

    def test_reads_during_a_save_leave_no_mark(self):
        if real_server.RELEASE < (6, 0):
            self.skipTest("its saves cannot be slowed down")
        self.start("allkeys-lfu")
        self.set(ALL)
        self.note("save=1h")
        self.master.call("CONFIG", "SET", "rdb-key-save-delay", 100_000)
        self.master.call("BGSAVE")
        self.get(HOT)
        self.assert_hot_keys(FORGOTTEN)
