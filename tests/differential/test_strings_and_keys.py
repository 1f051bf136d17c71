from family import Family

SET = "SET $key $value|$int|$wide |||EX,$ttl"
LAPSE = "PEXPIRE $key 3; PAUSE"
OTHER_TYPE = "DEL $same; RPUSH $same 1"


class StringsAndKeys(Family):
    def test_strings(self):
        self.agrees([
            "SET $key $value|$int NX|XX|| GET|| EX,$ttl|PXAT,1|EXAT,$at|KEEPTTL|EX,0|EX,x||", SET,
            "GET|STRLEN|GETDEL $key", "MGET $key $key $key", "SETNX|GETSET $key $value",
            "SETEX|PSETEX $key $ttl|0 $value", "MSET|MSETNX $key $value $key $int",
            "GETRANGE|SUBSTR $key 0 $index|x", "LCS $key $key", LAPSE, OTHER_TYPE,
            "GETEX $key EX,$ttl|EXAT,$at|EXAT,1|PERSIST|EX,0|NX|"], memory=0)

    def test_strings_changed_in_place(self):
        self.agrees([SET, "APPEND $key $item|$value", "APPEND $key $item", "SETRANGE $key $int $item",
                     "DEL $key", "EXPIRE $key $ttl", "PERSIST $key", "COPY $key $key REPLACE"],
                    keys=300, memory=0)

    def test_a_short_append_to_a_value_with_slack(self):
        self.agrees(["SET $same $value; APPEND $same abcdefg"], keys=3000, memory=0)

    def test_strings_that_replace_one_with_a_deadline(self):
        self.agrees(["SET $same $value|$int EX $ttl; SET $same $value|$int; GET $same"], keys=3000, memory=0.002)

    def test_counters(self):
        self.agrees(["INCR|DECR $key", "INCRBY|DECRBY $key $int|$wide|x", "SET $key $int|$real|x",
                     "INCRBYFLOAT $key $real|$small", "EXPIRE $key $ttl", "DEL $key", OTHER_TYPE],
                    keys=500, count=3000, memory=0)

    def test_counters_are_not_shared_under_lru(self):
        self.agrees(["INCR $key", "SET $key $small"], keys=500, memory=0,
                    settings={"maxmemory": "1gb", "maxmemory-policy": "allkeys-lru"})

    def test_comparisons(self):
        self.agrees(["SET $key a|b|1", "SET $key a|b|1 IFEQ|IFNE a|b|1 GET||", OTHER_TYPE,
                     "DELEX $key IFEQ,a|IFNE,1|IFEQ|", "DIGEST $key"], keys=20, needs="DELEX")

    def test_valkeys_comparisons(self):
        self.agrees(["SET $key a|b|1", "SET $key a|b|1 IFEQ a|b|1 GET||", OTHER_TYPE,
                     "DELIFEQ $key a|1"], keys=20, needs="DELIFEQ")

    def test_msetex(self):
        self.agrees(["MSETEX 2|2|3 $key $value $key $int NX|XX| EX,$ttl|PXAT,1|KEEPTTL|", "GET $key",
                     "DEL $key"], keys=30, needs="MSETEX")

    def test_bitmaps(self):
        self.agrees(["SETBIT $key $int 1|0|2", "GETBIT $key $int", "BITCOUNT $key |0,$index|0|x,y", SET,
                     "BITPOS $key 1|0|2 |0|x", "BITFIELD $key GET,u8,0|INCRBY,i5,#3,1|SET,u64,0,1|SET,u9,$int,1",
                     "BITFIELD_RO $key GET,u8,0", "BITOP AND|XOR|NOT $key $key $key|", OTHER_TYPE], memory=0)

    def test_a_string_that_the_server_made_grows_into_its_slack(self):
        long = lambda draw: {"long": lambda: "v" * draw.randrange(45, 3000)}
        for made, needs in ("BITOP NOT $same source", None), ("COPY source $same REPLACE", "COPY"):
            with self.subTest(made):
                self.agrees([f"SET source $long; {made}; APPEND $same $item"], keys=400, count=400,
                            memory=0, needs=needs, more=long)

    def test_deadlines(self):
        self.agrees([SET, SET, "EXPIRE|PEXPIRE $key $ttl|0|-1|x", "EXPIREAT $key $at|1", LAPSE,
                     "PERSIST|TTL|PTTL|TYPE|DUMP $key", "OBJECT ENCODING $key", "MEMORY USAGE $key",
                     "EXISTS|TOUCH|DEL|UNLINK $key $key", "WATCH $key; UNWATCH"], memory=0)

    def test_conditions_on_deadlines(self):
        self.agrees([SET, "EXPIRE $key $ttl|0 NX|XX|GT|LT|XX,GT|NX,LT|", "EXPIRETIME|PEXPIRETIME $key"],
                    needs="EXPIRETIME")

    def test_names_and_databases(self):
        self.agrees([SET, SET, SET, OTHER_TYPE, "COPY $key $key REPLACE| DB,$db|DB,99|", LAPSE,
                     "RENAME|RENAMENX $key $key", "MOVE $key $db", "SELECT $db", "GET $key"] * 20 +
                    ["SWAPDB $db $db"] * 5 + ["FLUSHDB SYNC|"], memory=0)

    def test_scan(self):
        self.agrees([SET, SET, LAPSE] * 10 + ["SCAN 0 COUNT 10000 TYPE,string|TYPE,hash|MATCH,*|", "KEYS *"])

    def test_transactions_and_scripts(self):
        self.agrees([f"MULTI; {SET}; GET $key; MGET $key $key; EXEC", f"MULTI; {SET}; DISCARD", "DEL $key",
                     "MULTI; GET $key; NOSUCHCOMMAND; EXEC", "EVAL $script 1 $key $value"],
                    more=lambda draw: {"script": lambda: "return redis.call('GET', KEYS[1]) or "
                                                         "redis.call('SET', KEYS[1], ARGV[1])"})
