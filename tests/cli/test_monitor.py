"""MONITOR captures. The expected counts are what Redis 7.0 reports for the same commands."""

import gzip
import shlex

from sandbox import Sandbox

START = 1_700_000_000
COUNTS = "keyspace_hits", "keyspace_misses", "expired_keys", "keys", "expires"


def capture(script):
    """Commands with semicolons between, 1 ms apart. `wait S` and `from CLIENT` steer the rest."""
    lines, time, client, db = ["OK"], START, "10.0.0.1:4000", 0
    for words in (shlex.split(command) for command in script.split(";")):
        if words[0] == "wait":
            time += float(words[1])
        elif words[0] == "from":
            client = words[1]
        else:
            db = words[1] if words[0] == "SELECT" else db
            lines.append(f"{time:.6f} [{db} {client}] " + " ".join(f'"{w}"' for w in words))
            time += 0.001
    return "\n".join(lines) + "\n"


class Monitor(Sandbox):
    def replay(self, content, *options):
        return self.json_of("run", "--trace", self.write("capture", content), *options)

    def counts(self, content):
        summary = self.replay(content)["runs"][0]["summary"]
        return [summary[name] for name in COUNTS]

    def check(self, *cases):
        for script, *expected in cases:
            with self.subTest(script):
                self.assertEqual(self.counts(capture(script)), expected)

    def test_strings(self):
        self.check(
            ("set a 1; MGET a b a; STRLEN a; GETRANGE b 0 1", 3, 2, 0, 1, 0),
            ("SET a 1 ex 1; PSETEX b 500 1; SETEX c 9 1; wait 2; GET a", 0, 1, 2, 1, 1),
            ("SET a 1 EX 9; SET a 2; SET b 1 EX 9; SET b 2 KEEPTTL", 0, 0, 0, 2, 1),
            ("SET a 1 XX; SET b 1 NX; SET b 1 NX EX 9; SETNX b 1", 0, 0, 0, 1, 0),
            ("SET a 1 GET EX 9; GETSET a 2; GETDEL a; GETDEL a", 2, 2, 0, 0, 0),
            ("SET a 1 EX 9; GETEX a; SET b 1 EX 9; GETEX b PERSIST", 2, 0, 0, 2, 1),
            ("SET a 1; MSETNX b 1 a 1; MSETNX c 1 d 1; MSET e 1 f 1", 0, 0, 0, 5, 0),
            ("INCR a; EXPIRE a 9; DECRBY a 2; APPEND b x; SETRANGE c 5 ''", 0, 0, 0, 2, 1),
            ("SETBIT a 9 1; BITFIELD a GET u8 0; BITFIELD b SET u8 '#1' 1", 1, 0, 0, 2, 0),
        )

    def test_deadlines(self):
        self.check(
            (f"SET a 1 EXAT {START + 5}; wait 4; GET a; wait 2; GET a", 1, 1, 1, 0, 0),
            (f"SET a 1; PEXPIREAT a {START + 5}000; wait 4; TTL a; wait 2; TTL a", 1, 1, 1, 0, 0),
            ("MSET a 1 b 1; EXPIRE a 0; EXPIREAT b 1", 0, 0, 0, 0, 0),
            ("SET a 1 EX 9; EXPIRE a 1 GT; EXPIRE a 1 NX; wait 2; PING", 0, 0, 0, 1, 1),
            ("SET a 1; EXPIRE a 1 XX; SET b 1; EXPIRE b 1 lt; wait 2; PING", 0, 0, 1, 1, 0),
        )

    def test_commands_that_fail_count_only_what_they_reached(self):
        self.check(
            ("SET a 1 EX 0; SET a 1 NX XX; SET a 1 EX; SETEX a 1.5 1; MSET a 1 b", 0, 0, 0, 0, 0),
            ("SET a 1 EX 9223372036854775807; INCRBY a 01; INCRBYFLOAT a x", 0, 0, 0, 0, 0),
            ("SET a 1; GETEX a EX 0; GETEX a NX; GETRANGE a x 1; BITPOS a 2", 1, 0, 0, 1, 0),
            ("SET a 1; EXPIRE a 9 NX GT; COPY a a; COPY a b DB 99; GET", 0, 0, 0, 1, 0),
        )

    def test_keys_and_databases(self):
        self.check(
            ("SET a 1 EX 9; RENAME a b; COPY b c; EXISTS a b c", 3, 1, 0, 2, 2),
            ("MSET a 1 b 1; MOVE a 1; COPY b c DB 1; SELECT 1; EXISTS a b c", 3, 1, 0, 3, 0),
            ("SET a 1; SELECT 1; SET a 1; FLUSHDB ASYNC", 0, 0, 0, 1, 0),
            ("SET a 1; SELECT 1; SET a 1; FLUSHALL", 0, 0, 0, 0, 0),
            (r"SET 'a\x00b' 1; SET '' 1; MGET 'a\x00c' '\x61\x00b' '' a", 2, 2, 0, 2, 0),
        )

    def test_a_collection_goes_with_its_last_member(self):
        self.check(
            ("HSET h a 1 b 1; HSET h a 2; HDEL h a c; HGET h x; HDEL h b; HLEN h", 1, 1, 0, 0, 0),
            ("RPUSH l a b c d; LTRIM l 0 1; LPOP l; LLEN l; RPOP l; LPUSHX l a", 1, 0, 0, 0, 0),
            ("RPOPLPUSH a b; EXISTS b; RPUSH a x; RPOPLPUSH a b; EXISTS a b", 1, 2, 0, 1, 0),
            ("ZADD z XX 1 a; ZADD y NX 1 a 2 b; ZREMRANGEBYRANK y 0 -1", 0, 0, 0, 0, 0),
            ("SADD a x; SADD b x; SINTERSTORE c a b; SMOVE a d y; SCARD c", 3, 0, 0, 3, 0),
        )

    def test_time_stands_still_in_a_transaction_and_a_script(self):
        self.check(
            ("SET a 1 PX 30; wait 0.05; GET a", 0, 1, 1, 0, 0),
            ("MULTI; wait 1; SET a 1 PX 30; wait 0.05; GET a; EXEC; GET a", 1, 1, 1, 0, 0),
            ("EVAL x 0; from lua; set a 1 PX 30; wait 0.05; get a", 1, 0, 0, 1, 1),
            ("MULTI; from [::1]:5; SET a 1 PX 30; wait 0.05; GET a", 0, 1, 1, 0, 0),
            ("MULTI; SET a 1 PX 30; wait 5; GET a", 0, 1, 1, 0, 0),
        )

    def test_notes_name_what_was_not_exact(self):
        script = "hset h a 1; HSET h b 1; SADD s a; json.set j . 1; SET a 1 EX 0; PING; HGET h a"
        skipped, failed = self.replay(capture(script))["input"]["notes"]
        self.assertRegex(skipped, "^Skipped.* 1 command: JSON.SET 1")
        self.assertRegex(failed, "rejected.* 1 command: SET 1")

    def test_a_capture_reads_the_same_however_it_was_saved(self):
        text = capture("SET a 1 EX 1; SET b 1; wait 2; MGET a b")
        for saved in (
            "".join(f"+{line}\r\n" for line in text.splitlines()),
            "\ufeff" + text.replace("\n", " \n\n").rstrip(),
            "$ redis-cli monitor\n" + text + "^C\n",
            text + "Error: Server closed the connection\nOK\n",
            gzip.compress(text.encode()),
        ):
            with self.subTest(saved):
                self.assertEqual(self.counts(saved), [1, 1, 1, 1, 0])

    def test_lines_of_every_length_read_the_same_however_they_are_spaced(self):
        content = capture("; ".join(f"HSET {'k' * length} '' {'v' * (length % 7)}x 'a ]b' 1" for length in range(1, 140)))
        usual, spaced = (self.replay(text)["runs"][0]["summary"] for text in (content, content.replace('" "', '"  "')))
        self.assertEqual((usual, usual["keys"]), (spaced, 139))

    def test_a_name_is_not_taken_for_one_that_starts_alike(self):
        names = "ZREMRANGEBYSCOR", "ZREMRANGEBYSCORX", "ZREMRANGEBYSCOREX", "ZREMRANGEBYSCORE"
        for name, keys in zip(names, (2, 2, 2, 1)):
            script = f"ZADD a 1 x; ZADD b 1 x; ZREMRANGEBYSCORE c 0 9; {name} a 0 9"
            self.assertEqual(self.replay(capture(script))["runs"][0]["summary"]["keys"], keys, name)

    def test_a_key_is_its_whole_name_whatever_digits_end_it(self):
        names = {stem + "0" * zeros + "123456789"[:digits] for stem in ("", "k", "session:") for zeros in range(3) for digits in range(10)}
        self.check(("; ".join(f"SET '{name}' 1" for name in names), 0, 0, 0, len(names), 0))

    def test_commands_larger_than_a_batch_or_a_csv_line(self):
        keys = " ".join(f"k{i}" for i in range(2000))
        text = capture(f"SET k1999 VALUE; MGET {keys}").replace("VALUE", "x" * 3_000_000)
        self.assertEqual(self.counts(text), [1, 1999, 0, 1, 0])

    def test_refusals_give_the_line_and_cause(self):
        good = capture("GET a")
        for text, *parts in (
            (good + f'{START}.5 [0 lua] "SET" "a" "cut sh\n' + good, "bad:3:", "inside quotes"),
            (good + '"GET" "a"\n', "bad:3:", "not a line of MONITOR"),
            (good + f'{START}.5 [0 lua] "GET" a\n' + good, "bad:3:", "double quotes"),
            (good + f'{START}.5 [256 lua] "GET" "a"\n', "bad:3:", "database 256"),
            (good + f'{START}.5 [0 lua] "GET" "{"k" * 70000}"\n', "bad:3:", "65,535"),
            (good[10:].replace(".", "", 1) + good, "bad:1:"),
            ("OK\n", "without any line"),
        ):
            with self.subTest(text[:80]):
                trace = self.write("bad", text)
                self.assert_refused(["run", "--trace", trace, "--format", "monitor"], *parts)
