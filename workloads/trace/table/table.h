/* Reads any trace that is a table with a request in each row. The csv, twitter and meta formats
 * differ only in their dialect. */
#ifndef WORKLOADS_TRACE_TABLE_TABLE_H
#define WORKLOADS_TRACE_TABLE_TABLE_H

#include "workloads/trace/format.h"
#include "workloads/trace/table/numbers.h"
#include "workloads/trace/table/operations.h"

enum { OP_CACHE_BITS = 6, CLASS_NAME_BYTES = 256 };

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
    struct row row;
    const struct text *cell[ROLE_COUNT]; /* in `row`; an empty one where the role has no column */
    uint64_t header_digest;
    bool has_rare_columns;
    /* Parsed `op` cells of up to eight bytes, by their spelling. */
    struct cached_op {
        uint64_t spelling;
        size_t length;
        struct op_cell parsed;
    } ops[1 << OP_CACHE_BITS];
    struct op_cell uncached_op;
    struct request repeated;
    uint64_t repeats_left;
    uint64_t rows_without_size;
    char class_names[MAX_CLASSES][CLASS_NAME_BYTES];
    bool class_named[MAX_CLASSES];
};

bool table_open(struct trace *trace, const struct dialect *dialect, struct error *err);
bool table_read(struct trace *trace, struct error *err);
void table_finish(struct trace *trace);

#endif
