"""analyze --snapshot, against what the server that saved the file says of its keys."""

from collections import Counter

from real_server import Server
from sandbox import Sandbox


class Inventory(Sandbox):
    def test_encodings_and_memory_are_the_servers(self):
        server = Server(self.folder / "server", {})
        self.addCleanup(server.kill)
        server.start()
        with server.client.pipeline(transaction=False) as writes:
            for n in range(1, 301):
                writes.set(f"page:{n}", "p" * 17 * n, ex=3000)
                writes.hset(f"user:{n}", mapping={f"field{i}": "v" * (n // 3) for i in range(20)})
                writes.sadd(f"ids:{n}", *range(n))
                writes.zadd(f"top:{n}", {f"member{i}": i for i in range(n // 2 + 1)})
            writes.execute()
        server.call("DEBUG", "RELOAD")
        names = server.call("KEYS", "*")
        encodings = Counter((server.call("TYPE", name), server.call("OBJECT", "ENCODING", name)) for name in names)
        snapshot = self.json_of("analyze", "--snapshot", "server/dump.rdb")["snapshot"]
        self.assertEqual({(row["type"], row["encoding"]): row["keys"] for row in snapshot["encodings"]}, encodings)
        # Cron would otherwise trim the buffers of this connection while memory is measured.
        server.client.connection_pool.disconnect()
        server.call("DEL", "absent")
        self.assertEqual(len(snapshot["classes"]), 4)
        for row in snapshot["classes"]:
            before = server.info()["used_memory"]
            for name in names:
                if name.startswith(row["name"]):
                    server.call("DEL", name)
            # The client's buffers and the tables come and go too.
            self.assertAlmostEqual(row["bytes"], before - server.info()["used_memory"], delta=0.05 * row["bytes"] + 60_000)
