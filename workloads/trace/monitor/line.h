/* One line of MONITOR's output: 1700000000.123456 [0 127.0.0.1:50312] "SET" "key" "value" */
#ifndef WORKLOADS_TRACE_MONITOR_LINE_H
#define WORKLOADS_TRACE_MONITOR_LINE_H

#include "workloads/source.h"

struct monitor_line {
    int64_t unix_ns;
    uint8_t db;
    struct key_name client; /* an address or "lua"; points into the text that was parsed */
    struct key_name *args;  /* the command first; each is followed by a NUL */
    size_t arg_count;
    size_t arg_capacity;
    char *decoded;
    size_t decoded_capacity;
};

/* Whether the text starts as a command's line does. */
bool monitor_line_looks_right(const char *text, size_t length);
/* Whether it is something else that redis-cli or a terminal leaves in a capture, such as "OK". */
bool monitor_line_is_chatter(const char *text, size_t length);

/* `line` starts zeroed, and its buffers serve one line after another. */
bool monitor_line_parse(struct monitor_line *line, const char *text, size_t length,
                        struct error *err);
void monitor_line_free(struct monitor_line *line);

#endif
