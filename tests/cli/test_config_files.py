"""--config: redis.conf, both forms of CONFIG GET, and INFO."""

from sandbox import Sandbox

RUN = ["run", "--workload", "zipf", "--requests", "10", "--config"]
WANTED = {"maxmemory": 2 << 30, "maxmemory-policy": "allkeys-lfu", "hz": 20}

CONF = """# A comment, and one that isn't closed
save ""
dbfilename 'a b.rdb'
proc-title-template "{title} #1 \\"x\\""
maxmemory 1g
\tMaxMemory   2GB
maxmemory-policy "ALLKEYS-\\x6cfu"
hz '20'
"""
RAW = "save\n\nmaxmemory\n2147483648\nloglevel\nhz\nhz\n20\nmaxmemory-policy\nallkeys-lfu\nlogfile\n\n"
NUMBERED = """127.0.0.1:6379> CONFIG GET *
 1) "save"
 2) ""
 3) "maxmemory"
 4) "2147483648"
 5) "maxmemory-policy"
 6) "allkeys-lfu"
 7) "hz"
 8) "20"
"""
MAP = '1# "hz" => "20"\n2# "maxmemory" => "2147483648"\n3# "maxmemory-policy" => "allkeys-lfu"\n'
INFO = """# Server
redis_version:7.2.4
hz:40
configured_hz:20

# Memory
used_memory_startup:900000
maxmemory:2147483648
maxmemory_human:2.00G
maxmemory_policy:allkeys-lfu
"""


class ConfigFiles(Sandbox):
    def settings(self, content, name="settings"):
        return self.json_of(*RUN, self.write(name, content))["runs"][0]["config"]

    def test_every_form_gives_the_same_settings_however_it_is_saved(self):
        for text in CONF, RAW, NUMBERED, MAP, INFO:
            for saved in (
                text,
                "\ufeff" + text.replace("\n", "\r\n"),
                text.replace("\n", "\r"),
                text.replace("\n", "\r\r\n"),
                "\n\n" + text.replace("\n", "  \n").rstrip(),
            ):
                with self.subTest(saved):
                    found = self.settings(saved)
                    self.assertEqual({name: found[name] for name in WANTED}, WANTED)

    def test_info_gives_the_server_and_its_baseline(self):
        found = self.settings(INFO)
        self.assertEqual((found["server"], found["base-memory"]), ("redis-7.2", 900000))
        self.assertEqual(self.settings(INFO + "valkey_version:9.1.0\n")["server"], "valkey-9.1")

    def test_old_name_of_a_setting(self):
        found = self.settings("slave-ignore-maxmemory no\n")
        self.assertEqual(found["replica-ignore-maxmemory"], "no")

    def test_includes_are_read_in_place_and_found_beside_the_file(self):
        self.write("a [copy]/conf.d/1.conf", "hz 30\nmaxmemory-samples 7\n")
        self.write("a [copy]/conf.d/2.conf", "hz 40\ndatabases 4\n")
        for pattern in "conf.d/*.conf", "/no/such/folder/conf.d/*.conf":
            text = f"hz 20\ninclude {pattern}\ninclude none/*.conf\ndatabases 8\n"
            found = self.settings(text, "a [copy]/redis.conf")
            self.assertEqual([found[n] for n in ("hz", "maxmemory-samples", "databases")], [40, 7, 8])

    def test_dir_decides_where_a_relative_include_is(self):
        self.write("more.conf", "hz 30\n")
        self.write("data/more.conf", "hz 40\n")
        self.assertEqual(self.settings(f"dir '{self.folder}/data'\ninclude more.conf\n")["hz"], 40)

    def test_refusals_give_file_line_and_cause(self):
        self.write("inner", "\n\nhz fast\n")
        for content, *parts in (
            ("", "holds no settings"),
            ("hz 10\nmaxmemory lots\n", "bad:2:", "lots"),
            ("hz 10\nmaxmemory 2 gb\n", "bad:2:", "2 gb"),
            ("hz 10\nmaxmemory=2gb\n", "bad:2:", "maxmemory=2gb"),
            ('maxmemory "2gb\n', "bad:1:", "quotes"),
            ("include inner\n", "inner:3:", "fast"),
            ("include absent\n", "bad:1:", "absent"),
            ("include bad\n", "16 deep"),
            ("maxmemory\n", "bad:1:", "no value"),
            ('1) "hz"\n3) "maxmemory"\n', "bad:2:", "missing"),
            ('1) "hz"\n', "bad:1:", "no value"),
            ("Settings\nhz\n20\nmaxmemory\n100\n", "bad:3:", "'20'"),
            (INFO + CONF, "bad:15:", "--config for each"),
            (INFO + RAW, "bad:13:", "--config for each"),
            (NUMBERED + INFO, "bad:4:", "--config for each"),
            ("hz 5\nmaxmemory: 2gb\n", "bad:1:", "name:value"),
            ("hz 10\n".encode("utf-16"), "UTF-16"),
            ("#" * (5 << 20), "4 MiB"),
        ):
            with self.subTest(content[:40]):
                self.assert_refused([*RUN, self.write("bad", content)], *parts)
