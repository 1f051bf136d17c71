/* The lines of MONITOR's output: 1700000000.123456 [0 127.0.0.1:50312] "SET" "key" "value"
 *
 * A capture is ended from outside, often within a line, and the programs round redis-cli add lines
 * of their own. Neither costs a whole command; any other damage is refused. */
#ifndef WORKLOADS_TRACE_MONITOR_LINE_H
#define WORKLOADS_TRACE_MONITOR_LINE_H

#include "workloads/io/quoted.h"
#include "workloads/trace/format.h"

struct monitor_line {
    int64_t unix_ns;
    uint8_t db;
    struct key_name client; /* an address or "lua"; points into the text that was parsed */
    struct arg *args;       /* the command first; with no digests, and a stream's margin */
    size_t arg_count;
    size_t arg_capacity;
    char *decoded;
    size_t decoded_capacity;
    /* What the file has shown so far. */
    enum escaping escaping;
    uint64_t lines_escaped_twice;
    uint64_t stray_lines, cut_lines;
    struct excerpt first_stray;
};

/* Whether the text starts as a command's line does, perhaps after a label such as a log's time. */
bool monitor_line_is_within(const char *text, size_t length);

/* Parses the trace's next command, or sets trace->ended. `line` starts zeroed, and its buffers
 * serve one line after another. */
bool monitor_line_next(struct monitor_line *line, struct trace *trace, struct error *err);
/* Adds notes on what was left out, once reading is over. */
void monitor_line_describe(const struct monitor_line *line, struct trace *trace);
void monitor_line_free(struct monitor_line *line);

#endif
