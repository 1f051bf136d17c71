/* From a table's rows to requests. Rows are split a chunk at a time and then read column by column,
 * which gives each kind of cell a small loop of its own. */
#include "workloads/trace/table/table.h"

enum { MAX_OP_COUNT = 100000000 };

#define unlikely(condition) __builtin_expect(!!(condition), 0)

/* A reader that fails sets `err` and ends the chunk before that row. Later readers see only the
 * rows above it, so the error left in the end is the file's first. */
struct chunk {
    const struct text *cells;
    size_t width;
    size_t count;
    struct request *requests;
    uint8_t traits[CHUNK_ROWS]; /* enum op_trait */
    struct error *err;
};

static const struct text *column_of(const struct table *table, const struct chunk *chunk,
                                    enum role role)
{
    return chunk->cells + table->layout.column[role];
}

static bool has(const struct table *table, enum role role)
{
    return table->layout.column[role] != NO_COLUMN;
}

static const struct op_cell plain_fetch = {{.op = OP_FETCH}, TRAIT_NEEDS_SIZE};

static bool parse_op(const struct trace *trace, struct text cell, struct op_cell *parsed,
                     struct error *err)
{
    const struct table *table = trace->state;
    if (op_cell_parse(cell, table->dialect->words, parsed, err))
        return true;
    *parsed = plain_fetch;
    return trace->replay == REPLAY_FETCH;
}

/* Starts each request. */
static void read_ops(const struct trace *trace, struct table *table, struct chunk *chunk)
{
    const struct text *cell = column_of(table, chunk, ROLE_OP);
    const size_t count = chunk->count, width = chunk->width;
    struct request *requests = chunk->requests;
    for (size_t i = 0; i < count; i++, cell += width) {
        const bool is_short = cell->length - 1 < sizeof(uint64_t);
        const uint64_t spelling = load_le64(cell->bytes) << ((64 - 8 * cell->length) & 63);
        struct cached_op *cached =
            &table->ops[spelling * UINT64_C(0x9e3779b97f4a7c15) >> (64 - OP_CACHE_BITS)];
        if (unlikely(cached->spelling != spelling || cached->length != cell->length)) {
            cached->spelling = spelling;
            cached->length = is_short ? cell->length : SIZE_MAX;
            if (!parse_op(trace, *cell, &cached->parsed, chunk->err)) {
                cached->length = SIZE_MAX;
                chunk->count = i;
                return;
            }
        }
        requests[i] = cached->parsed.request;
        chunk->traits[i] = cached->parsed.traits;
    }
}

static void start_fetches(struct chunk *chunk)
{
    for (size_t i = 0; i < chunk->count; i++)
        chunk->requests[i] = plain_fetch.request;
    memset(chunk->traits, plain_fetch.traits, chunk->count);
}

static void read_times(struct trace *trace, struct table *table, struct chunk *chunk)
{
    const struct text *cell = column_of(table, chunk, ROLE_TIME);
    const size_t width = chunk->width;
    for (struct request *request = chunk->requests, *end = request + chunk->count; request < end;
         request++, cell += width) {
        int64_t file_ns;
        bool parsed = true;
        if (unlikely(!recall_time(&table->notation, *cell, &file_ns))) {
            parsed = parse_any_time(&table->notation, *cell, &request->time_ns, chunk->err);
            file_ns = request->time_ns;
        }
        if (!parsed || !trace_time(trace, file_ns, &request->time_ns, chunk->err)) {
            chunk->count = (size_t)(request - chunk->requests);
            return;
        }
    }
}

static bool read_unusual_key(struct text name, uint8_t traits, struct request *request,
                             struct error *err)
{
    const struct request given = *request;
    if (!name.length && !(traits & TRAIT_GIVES_KEY))
        return fail(err, "the key is empty");
    if (!request_set_key(request, name, err))
        return false;
    request->key = traits & TRAIT_GIVES_KEY ? given.key : request->key;
    request->key_bytes = traits & TRAIT_GIVES_KEY_BYTES ? given.key_bytes : request->key_bytes;
    return true;
}

static void read_keys(struct table *table, struct chunk *chunk)
{
    const struct text *cell = column_of(table, chunk, ROLE_KEY);
    const size_t count = chunk->count, width = chunk->width;
    struct request *request = chunk->requests;
    for (size_t i = 0; i < count; i++, cell += width, request++) {
        if (unlikely(cell->length - 1 >= MAX_KEY_BYTES ||
                     chunk->traits[i] & (TRAIT_GIVES_KEY | TRAIT_GIVES_KEY_BYTES))) {
            if (read_unusual_key(*cell, chunk->traits[i], request, chunk->err))
                continue;
            chunk->count = i;
            return;
        }
        request->key_bytes = (uint16_t)cell->length;
        request->key = key_in_window(&table->stems, *cell);
    }
}

static void read_sizes(const struct trace *trace, struct table *table, struct chunk *chunk)
{
    const struct text *cell = column_of(table, chunk, ROLE_SIZE);
    const size_t count = chunk->count, width = chunk->width;
    struct request *request = chunk->requests;
    for (size_t i = 0; i < count; i++, cell += width, request++) {
        uint64_t bytes = 0;
        if (!parse_whole(&table->notation, "size", *cell, MAX_VALUE_BYTES, &bytes, chunk->err)) {
            chunk->count = i;
            return;
        }
        if (!cell->length && chunk->traits[i] & TRAIT_NEEDS_SIZE) {
            bytes = trace->value_bytes;
            table->rows_without_size++;
        }
        request->value_bytes = (uint32_t)bytes;
    }
}

static void assume_sizes(const struct trace *trace, struct chunk *chunk)
{
    for (size_t i = 0; i < chunk->count; i++)
        chunk->requests[i].value_bytes =
            chunk->traits[i] & TRAIT_NEEDS_SIZE ? trace->value_bytes : 0;
}

static bool read_ttl(struct table *table, struct text cell, uint8_t traits, struct request *request,
                     struct error *err)
{
    if (!cell.length)
        return fail(err, "this operation needs a ttl, and has none");
    int64_t ttl_ms = 0;
    if ((cell.length > 1 || cell.bytes[0] != '0') &&
        !parse_ttl(&table->notation, cell, &ttl_ms, err))
        return false;
    if (!(traits & TRAIT_DROPS_TTL) && (ttl_ms > 0 || traits & TRAIT_TAKES_ANY_TTL)) {
        request->ttl_ms = ttl_ms;
        request->flags |= REQUEST_TTL;
    }
    return true;
}

static void read_ttls(struct table *table, struct chunk *chunk)
{
    static const struct text empty = {0};
    const struct text *cell = has(table, ROLE_TTL) ? column_of(table, chunk, ROLE_TTL) : &empty;
    const size_t count = chunk->count, step = has(table, ROLE_TTL) ? chunk->width : 0;
    for (size_t i = 0; i < count; i++, cell += step)
        if ((cell->length || chunk->traits[i] & TRAIT_NEEDS_TTL) &&
            !read_ttl(table, *cell, chunk->traits[i], &chunk->requests[i], chunk->err)) {
            chunk->count = i;
            return;
        }
}

static void read_databases(struct table *table, struct chunk *chunk)
{
    const struct text *cell = column_of(table, chunk, ROLE_DB);
    const size_t count = chunk->count, width = chunk->width;
    for (size_t i = 0; i < count; i++, cell += width) {
        uint64_t db = 0;
        if (cell->length == 1 && cell->bytes[0] == '0')
            continue;
        if (!parse_whole(&table->notation, "db", *cell, MAX_DATABASES - 1, &db, chunk->err)) {
            chunk->count = i;
            return;
        }
        chunk->requests[i].db = (uint8_t)db;
    }
}

static void read_key_sizes(struct table *table, struct chunk *chunk)
{
    const struct text *cell = column_of(table, chunk, ROLE_KEY_SIZE);
    for (size_t i = 0; i < chunk->count; i++, cell += chunk->width) {
        uint64_t bytes = chunk->requests[i].key_bytes;
        if (!parse_whole(&table->notation, "key size", *cell, MAX_KEY_BYTES, &bytes, chunk->err))
            chunk->count = i;
        chunk->requests[i].key_bytes = (uint16_t)bytes;
    }
}

static void read_classes(struct trace *trace, struct table *table, struct chunk *chunk)
{
    for (size_t i = 0; i < chunk->count; i++) {
        const size_t row = i * chunk->width;
        uint64_t id = CLASS_BY_NAME;
        if ((has(table, ROLE_CLASS_ID) &&
             !parse_whole(&table->notation, "class_id", column_of(table, chunk, ROLE_CLASS_ID)[row],
                          MAX_CLASSES - 1, &id, chunk->err)) ||
            !class_list_take(&table->classes, &trace->source.info,
                             column_of(table, chunk, ROLE_CLASS)[row], &id, chunk->err))
            chunk->count = i;
        chunk->requests[i].class_id = (uint8_t)id;
    }
}

static void read_columns(struct trace *trace, struct table *table, struct chunk *chunk)
{
    if (has(table, ROLE_OP))
        read_ops(trace, table, chunk);
    else
        start_fetches(chunk);
    if (has(table, ROLE_TIME))
        read_times(trace, table, chunk);
    read_keys(table, chunk);
    if (has(table, ROLE_SIZE))
        read_sizes(trace, table, chunk);
    else
        assume_sizes(trace, chunk);
    if (trace->replay != REPLAY_FETCH)
        read_ttls(table, chunk);
    if (has(table, ROLE_DB))
        read_databases(table, chunk);
    if (has(table, ROLE_KEY_SIZE))
        read_key_sizes(table, chunk);
    if (has(table, ROLE_CLASS))
        read_classes(trace, table, chunk);
}

/* Takes one row that is not plain, or none if it is empty. Empty cells past the last column do no
 * harm. */
static bool split_odd_row(struct trace *trace, struct table *table, struct chunk *chunk)
{
    struct row *row = &table->row;
    if (!split_row(&trace->stream, table->layout.separator, row, chunk->err))
        return false;
    trace->ended = !row->count;
    if (row_is_empty(row))
        return true;
    while (row->count > chunk->width && !row->cells[row->count - 1].length)
        row->count--;
    chunk->cells = row->cells;
    chunk->count = 1;
    return row->count == chunk->width ||
           fail(chunk->err, "the row has %zu column%s, and the %s has %zu", row->count,
                row->count == 1 ? "" : "s", table->layout.has_header ? "header" : "first row",
                chunk->width);
}

/* Puts the stream after the row that failed, and forgives it if it is the header again, as in
 * files joined end to end. */
static bool stop_at_failure(struct trace *trace, const struct table *table,
                            const struct chunk *chunk, size_t split_count)
{
    const struct text *failed = chunk->cells + chunk->count * chunk->width;
    const size_t rows_after = split_count - chunk->count - 1;
    trace->stream.line -= rows_after;
    if (rows_after)
        trace->stream.at -= trace->stream.at - failed[chunk->width].bytes;
    return table->layout.has_header && cells_digest(failed, chunk->width) == table->header_digest;
}

static bool start_repeats(struct table *table, const struct chunk *chunk)
{
    table->repeated = chunk->requests[0];
    table->repeated_name = *column_of(table, chunk, ROLE_KEY);
    table->repeats_left = 1;
    return parse_whole(&table->notation, "op_count", *column_of(table, chunk, ROLE_OP_COUNT),
                       MAX_OP_COUNT, &table->repeats_left, chunk->err);
}

static bool add_chunk(struct trace *trace, const struct table *table, const struct chunk *chunk)
{
    const struct text *names = column_of(table, chunk, ROLE_KEY);
    for (size_t i = 0; trace->wants_names && i < chunk->count; i++)
        if (!trace_keep_name(trace, trace->batch->count + i, names[i * chunk->width], chunk->err))
            return false;
    trace->batch->count += chunk->count;
    return true;
}

bool table_read(struct trace *trace, struct error *err)
{
    struct table *table = trace->state;
    if (table->repeats_left) {
        table->repeats_left--;
        return trace_emit(trace, &table->repeated, table->repeated_name, err);
    }
    struct chunk chunk = {.cells = table->cells,
                          .width = table->layout.width,
                          .requests = &trace->batch->requests[trace->batch->count],
                          .err = err};
    const size_t room = trace->room - trace->batch->count;
    const size_t most = has(table, ROLE_OP_COUNT) ? 1 : room < CHUNK_ROWS ? room : CHUNK_ROWS;
    chunk.count =
        split_plain_rows(&trace->stream, table->layout.separator, chunk.width, most, table->cells);
    if (!chunk.count && !split_odd_row(trace, table, &chunk))
        return false;
    const size_t split_count = chunk.count;
    read_columns(trace, table, &chunk);
    if (chunk.count < split_count && !stop_at_failure(trace, table, &chunk, split_count))
        return false;
    return chunk.count && has(table, ROLE_OP_COUNT) ? start_repeats(table, &chunk)
                                                    : add_chunk(trace, table, &chunk);
}
