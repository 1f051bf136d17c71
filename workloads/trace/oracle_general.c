/* libCacheSim's oracleGeneral: packed little-endian records, each a fetch. */
#include "workloads/trace/oracle_general.h"

#include "workloads/trace/numbered.h"

#include <inttypes.h>

/* Next uses lie ahead, or are -1 or the largest number for none. An excerpt keeps the positions of
 * the whole trace, and a converter that does not know them leaves 0 or -2. */
static bool recognises(struct text head)
{
    const size_t count = head.length / ORACLE_RECORD_BYTES;
    size_t telling = 0;
    for (size_t i = 0; i < count; i++) {
        const char *record = head.bytes + i * ORACLE_RECORD_BYTES;
        const int64_t next = (int64_t)load_le64(record + ORACLE_NEXT_AT);
        const int64_t step_s =
            i ? (int64_t)load_le32(record) - load_le32(record - ORACLE_RECORD_BYTES) : 0;
        if (next < -2 || (next > INT64_C(1) << 40 && next != INT64_MAX) || step_s < -60 ||
            load_le32(record + ORACLE_SIZE_AT) > MAX_VALUE_BYTES)
            return false;
        telling += next != 0;
    }
    return telling * 2 > count;
}

static bool open_oracle(struct trace *trace, struct error *err)
{
    (void)err;
    trace->only_fetches = true;
    return true;
}

static inline bool decode(struct trace *trace, const char *record, struct request *request,
                          struct error *err)
{
    const uint32_t size = load_le32(record + ORACLE_SIZE_AT);
    if (size > MAX_VALUE_BYTES)
        return fail(err, "size %" PRIu32 " is above the limit of 512 MiB; is the --format right?",
                    size);
    (void)trace;
    fetch_number(request, load_le64(record + ORACLE_KEY_AT), size);
    return true;
}

static bool read_oracle(struct trace *trace, struct error *err)
{
    return read_records(trace, ORACLE_RECORD_BYTES, true, decode, err);
}

const struct trace_format oracle_general_format = {
    .about = {"oracle-general", "libCacheSim's oracleGeneral (binary)"},
    .record_bytes = ORACLE_RECORD_BYTES,
    .recognises = recognises,
    .open = open_oracle,
    .read = read_oracle,
};
