/* Reads any trace that is a table with a request in each row. The csv, twitter and meta formats
 * differ only in their dialect. */
#ifndef WORKLOADS_TRACE_TABLE_TABLE_H
#define WORKLOADS_TRACE_TABLE_TABLE_H

#include "workloads/trace/format.h"
#include "workloads/trace/table/class_list.h"
#include "workloads/trace/table/numbers.h"
#include "workloads/trace/table/operations.h"
#include "workloads/trace/window_key.h"

enum { OP_CACHE_BITS = 6 };

struct dialect {
    const struct op_word *words;
    const char *headerless; /* --columns for a file without a header, or NULL */
    bool has_own_columns;   /* those without a role are expected, and get no note */
};

/* The state of a format that is a table. */
struct table {
    const struct dialect *dialect;
    struct layout layout;
    struct notation notation;
    uint64_t header_digest;
    /* Parsed `op` cells of up to eight bytes, by their spelling. */
    struct cached_op {
        uint64_t spelling;
        size_t length;
        struct op_cell parsed;
    } ops[1 << OP_CACHE_BITS];
    struct stem_cache stems;
    struct class_list classes;
    struct request repeated; /* by op_count */
    struct text repeated_name;
    uint64_t repeats_left;
    uint64_t rows_without_size;
    struct row row;
    struct text cells[CHUNK_ROWS * MAX_CELLS + BLOCK_BYTES + 1];
};

bool table_open(struct trace *trace, const struct dialect *dialect, struct error *err);
bool table_read(struct trace *trace, struct error *err);
void table_finish(struct trace *trace);

#endif
