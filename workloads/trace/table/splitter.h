/* Splits delimited text into rows and cells, with the quoting of RFC 4180. Spaces round a cell are
 * dropped unless they are inside its quotes. */
#ifndef WORKLOADS_TRACE_TABLE_SPLITTER_H
#define WORKLOADS_TRACE_TABLE_SPLITTER_H

#include "workloads/trace/stream.h"

enum { MAX_CELLS = 256, CHUNK_ROWS = 128, BLOCK_BYTES = 32 };

/* Cells lie in the stream's window, and are good until it is read again. */
struct row {
    size_t count; /* 0 at the end of the stream */
    struct text cells[MAX_CELLS];
};

bool split_row(struct stream *stream, char separator, struct row *row, struct error *err);

/* Takes up to `most` rows for as long as they are plain: `width` cells, not all empty, and no quote
 * or blank. `cells` has room for them and BLOCK_BYTES + 1 more. */
size_t split_plain_rows(struct stream *stream, char separator, size_t width, size_t most,
                        struct text *cells);

/* Splits a line for a look at it: quotes are dropped and not decoded, and excess cells ignored. */
void split_sample(struct text line, char separator, struct row *row);
bool row_is_empty(const struct row *row);
/* The same for the same cells, whether or not a BOM comes first. */
uint64_t cells_digest(const struct text *cells, size_t count);

#endif
