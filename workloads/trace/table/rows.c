/* From a table's rows to requests. */
#include "workloads/trace/table/table.h"

enum { MAX_OP_COUNT = 100000000 };

#define unlikely(condition) __builtin_expect(!!(condition), 0)

static const struct op_cell plain_fetch = {
    .request = {.op = OP_FETCH}, .needs_size = true, .needs_key = true};

static bool parse_op(const struct trace *trace, const struct table *table, struct op_cell *parsed,
                     struct error *err)
{
    const bool has_column = table->layout.column[ROLE_OP] != NO_COLUMN;
    if (has_column && op_cell_parse(*table->cell[ROLE_OP], table->dialect->words, parsed, err)) {
        parsed->needs_ttl &= trace->replay != REPLAY_FETCH;
        return true;
    }
    *parsed = plain_fetch;
    return !has_column || trace->replay == REPLAY_FETCH;
}

static inline const struct op_cell *find_op(const struct trace *trace, struct table *table,
                                            struct error *err)
{
    const struct text cell = *table->cell[ROLE_OP];
    if (unlikely(cell.length > sizeof(uint64_t)))
        return parse_op(trace, table, &table->uncached_op, err) ? &table->uncached_op : NULL;
    const uint64_t spelling = cell.length ? load_le64(cell.bytes) << (64 - 8 * cell.length) : 0;
    struct cached_op *cached =
        &table->ops[spelling * UINT64_C(0x9e3779b97f4a7c15) >> (64 - OP_CACHE_BITS)];
    if (unlikely(cached->spelling != spelling || cached->length != cell.length)) {
        if (!parse_op(trace, table, &cached->parsed, err))
            return NULL;
        cached->spelling = spelling;
        cached->length = cell.length;
    }
    return &cached->parsed;
}

static inline bool read_time(struct trace *trace, struct table *table, struct request *request,
                             struct error *err)
{
    const struct text cell = *table->cell[ROLE_TIME];
    int64_t file_ns;
    if (unlikely(!recall_time(&table->notation, cell, &file_ns))) {
        if (!parse_any_time(&table->notation, cell, &request->time_ns, err))
            return false;
        file_ns = request->time_ns;
    }
    return trace_time(trace, file_ns, &request->time_ns, err);
}

static inline bool read_key(const struct table *table, const struct op_cell *op,
                            struct request *request, struct error *err)
{
    const struct text name = *table->cell[ROLE_KEY];
    if (unlikely(!name.length && op->needs_key))
        return fail(err, "the key is empty");
    if (!request_set_key(request, name, err))
        return false;
    if (unlikely(op->gives_key | op->gives_key_bytes)) {
        request->key = op->gives_key ? op->request.key : request->key;
        request->key_bytes = op->gives_key_bytes ? op->request.key_bytes : request->key_bytes;
    }
    return true;
}

static inline bool read_size(const struct trace *trace, struct table *table,
                             const struct op_cell *op, struct request *request, struct error *err)
{
    const struct text cell = *table->cell[ROLE_SIZE];
    uint64_t bytes;
    if (cell.length) {
        if (!parse_whole(&table->notation, "size", cell, MAX_VALUE_BYTES, &bytes, err))
            return false;
        request->value_bytes = (uint32_t)bytes;
    } else if (op->needs_size) {
        request->value_bytes = trace->value_bytes;
        table->rows_without_size++;
    }
    return true;
}

static inline bool read_ttl(struct table *table, const struct op_cell *op, struct request *request,
                            struct error *err)
{
    const struct text cell = *table->cell[ROLE_TTL];
    if (!cell.length)
        return !op->needs_ttl || fail(err, "this operation needs a ttl, and has none");
    int64_t ttl_ms = 0;
    if ((cell.length > 1 || cell.bytes[0] != '0') &&
        !parse_ttl(&table->notation, cell, &ttl_ms, err))
        return false;
    if (!op->drops_ttl && (ttl_ms > 0 || op->takes_any_ttl)) {
        request->ttl_ms = ttl_ms;
        request->flags |= REQUEST_TTL;
    }
    return true;
}

/* Leaves `number` as it is for an empty cell. */
static inline bool read_whole(struct table *table, enum role role, const char *what, uint64_t max,
                              uint64_t *number, struct error *err)
{
    const struct text cell = *table->cell[role];
    return !cell.length || parse_whole(&table->notation, what, cell, max, number, err);
}

static bool is_class(const struct table *table, size_t id, struct text name)
{
    return table->class_named[id] && strlen(table->class_names[id]) == name.length &&
           memcmp(table->class_names[id], name.bytes, name.length) == 0;
}

/* Classes are numbered as they appear, unless a column gives their numbers. */
static bool read_class(struct source_info *info, struct table *table, struct request *request,
                       struct error *err)
{
    struct text name = *table->cell[ROLE_CLASS];
    if (!name.length)
        name = (struct text){"other", strlen("other")};
    uint64_t id = 0;
    if (!table->cell[ROLE_CLASS_ID]->length)
        while (id < info->class_count && !is_class(table, id, name))
            id++;
    if (!read_whole(table, ROLE_CLASS_ID, "class_id", MAX_CLASSES - 1, &id, err))
        return false;
    if (id == MAX_CLASSES)
        return fail(err, "more than %d classes; ignore them with --columns class=none",
                    MAX_CLASSES);
    request->class_id = (uint8_t)id;
    if (table->class_named[id])
        return is_class(table, id, name) || fail(err, "class_id %d has two names", (int)id);
    if (name.length >= CLASS_NAME_BYTES || memchr(name.bytes, '\0', name.length))
        return fail(err, "class '%s' is not a text of under %d bytes", text_excerpt(name).text,
                    CLASS_NAME_BYTES);
    for (; info->class_count <= id; info->class_count++) {
        char *unseen = table->class_names[info->class_count];
        snprintf(unseen, CLASS_NAME_BYTES, "class %zu", info->class_count);
        info->class_names[info->class_count] = unseen;
    }
    snprintf(table->class_names[id], CLASS_NAME_BYTES, "%.*s", (int)name.length, name.bytes);
    table->class_named[id] = true;
    return true;
}

/* The columns that most tables lack. Leaves the request to be repeated op_count times. */
static bool read_rare_columns(struct trace *trace, struct table *table, struct request *request,
                              struct error *err)
{
    uint64_t key_bytes = request->key_bytes;
    table->repeats_left = 1;
    if (!read_whole(table, ROLE_KEY_SIZE, "key size", MAX_KEY_BYTES, &key_bytes, err) ||
        !read_whole(table, ROLE_OP_COUNT, "op_count", MAX_OP_COUNT, &table->repeats_left, err) ||
        (table->layout.column[ROLE_CLASS] != NO_COLUMN &&
         !read_class(&trace->source.info, table, request, err)))
        return false;
    request->key_bytes = (uint16_t)key_bytes;
    table->repeated = *request;
    return true;
}

static inline bool read_row(struct trace *trace, struct table *table, struct request *request,
                            struct error *err)
{
    const struct op_cell *op = find_op(trace, table, err);
    if (!op)
        return false;
    *request = op->request;
    uint64_t db = 0;
    if ((!trace->lacks_times && !read_time(trace, table, request, err)) ||
        !read_key(table, op, request, err) || !read_size(trace, table, op, request, err) ||
        !read_ttl(table, op, request, err) ||
        !read_whole(table, ROLE_DB, "db", MAX_DATABASES - 1, &db, err))
        return false;
    request->db = (uint8_t)db;
    return true;
}

/* Empty cells past the last column do no harm. */
static bool check_width(const struct table *table, struct error *err)
{
    size_t count = table->row.count;
    while (count > table->layout.width && !table->row.cells[count - 1].length)
        count--;
    return count == table->layout.width ||
           fail(err, "the row has %zu column%s, and the %s has %zu", count, count == 1 ? "" : "s",
                table->layout.has_header ? "header" : "first row", table->layout.width);
}

/* As in files joined end to end. */
static bool is_header_again(const struct table *table)
{
    return table->layout.has_header && row_digest(&table->row) == table->header_digest;
}

static bool repeat(struct trace *trace, struct table *table, struct error *err)
{
    for (; table->repeats_left && trace->batch->count < trace->room; table->repeats_left--)
        if (!trace_emit(trace, &table->repeated, *table->cell[ROLE_KEY], err))
            return false;
    return true;
}

bool table_read(struct trace *trace, struct error *err)
{
    struct table *table = trace->state;
    struct batch *batch = trace->batch;
    const char separator = table->layout.separator;
    if (!repeat(trace, table, err))
        return false;
    while (batch->count < trace->room) {
        if (!split_row(&trace->stream, separator, &table->row, err))
            return false;
        if (unlikely(table->row.count != table->layout.width || !table->cell[ROLE_KEY]->length)) {
            if (!table->row.count) {
                trace->ended = true;
                return true;
            }
            if (row_is_empty(&table->row))
                continue;
            if (!check_width(table, err))
                return false;
        }
        struct request *request = &batch->requests[batch->count];
        if (!read_row(trace, table, request, err))
            return is_header_again(table);
        if (unlikely(table->has_rare_columns)) {
            if (!read_rare_columns(trace, table, request, err) || !repeat(trace, table, err))
                return false;
            continue;
        }
        if (unlikely(trace->wants_names) &&
            !trace_keep_name(trace, batch->count, *table->cell[ROLE_KEY], err))
            return false;
        batch->count++;
    }
    return true;
}
