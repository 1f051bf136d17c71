/* Scarab Research's traces: nothing but big-endian 64-bit keys. */
#include "workloads/trace/numbered.h"

static inline bool decode(struct trace *trace, const char *record, struct request *request,
                          struct error *err)
{
    (void)err;
    fetch_number(request, __builtin_bswap64(load_le64(record)), trace->value_bytes);
    return true;
}

static bool read_scarab(struct trace *trace, struct error *err)
{
    return read_records(trace, sizeof(uint64_t), false, decode, err);
}

const struct trace_format scarab_format = {
    .about = {"scarab", "64-bit keys (binary)"},
    .record_bytes = sizeof(uint64_t),
    .open = open_binary_keys,
    .read = read_scarab,
};
