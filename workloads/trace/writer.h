/* Writes any source out as a trace. */
#ifndef WORKLOADS_TRACE_WRITER_H
#define WORKLOADS_TRACE_WRITER_H

#include "workloads/source.h"

#include <stdio.h>

/* Writes the requests up to and at `until_ns`, or all with NOT_GIVEN. `format` is "csv", which
 * replays to the same requests, or "oracle-general". The source was opened with wants_names. `out`
 * may be a pipe, and is flushed and left open. */
bool trace_write(struct source *source, const char *format, int64_t until_ns, FILE *out,
                 struct error *err);

#endif
