/* The cache2k benchmark's traces: nothing but big-endian 32-bit keys. */
#include "workloads/trace/numbered.h"

static inline bool decode(struct trace *trace, const char *record, struct request *request,
                          struct error *err)
{
    (void)err;
    fetch_number(request, __builtin_bswap32(load_le32(record)), trace->value_bytes);
    return true;
}

static bool read_cache2k(struct trace *trace, struct error *err)
{
    return read_records(trace, sizeof(uint32_t), false, decode, err);
}

const struct trace_format cache2k_format = {
    .about = {"cache2k", "32-bit keys (binary)"},
    .record_bytes = sizeof(uint32_t),
    .open = open_binary_keys,
    .read = read_cache2k,
};
