#include "workloads/trace/csv/splitter.h"

#include "core/request/name.h"
#include "workloads/io/marks.h"

#include <string.h>

struct cursor {
    const char *at;
    const char *end;
    char separator;
    char newline;
};

enum cell_shape { CELL_PLAIN, CELL_QUOTED, CELL_UNCLOSED, CELL_TEXT_AFTER_QUOTE };

static bool at_cell_end(const struct cursor *cursor)
{
    return cursor->at == cursor->end || *cursor->at == cursor->separator ||
           *cursor->at == cursor->newline || (cursor->separator == ' ' && *cursor->at == '\t');
}

/* Where spaces separate cells, any run of blanks is one separator, and none at a row's edges. */
static void skip_spacing(struct cursor *cursor)
{
    while (cursor->separator == ' ' && cursor->at < cursor->end && *cursor->at != cursor->newline &&
           (*cursor->at == ' ' || *cursor->at == '\t' || *cursor->at == '\r'))
        cursor->at++;
}

static bool at_row_end(const struct cursor *cursor)
{
    return cursor->at == cursor->end || *cursor->at == cursor->newline;
}

static void skip_blanks(struct cursor *cursor)
{
    while (!at_cell_end(cursor) &&
           (*cursor->at == ' ' || *cursor->at == '\t' || *cursor->at == '\r'))
        cursor->at++;
}

/* Leaves the cursor at what ends the cell. A quoted cell still has its inner quotes doubled. */
static enum cell_shape scan_cell(struct cursor *cursor, struct text *cell)
{
    skip_blanks(cursor);
    const char *start = cursor->at;
    if (start == cursor->end || *start != '"') {
        while (!at_cell_end(cursor))
            cursor->at++;
        *cell = text_trim((struct text){start, (size_t)(cursor->at - start)});
        return CELL_PLAIN;
    }
    *cell = (struct text){start + 1, 0};
    do {
        const char *quote = memchr(cursor->at + 1, '"', (size_t)(cursor->end - cursor->at - 1));
        cursor->at = quote ? quote + 1 : cursor->end;
        if (!quote)
            return CELL_UNCLOSED;
        cell->length = (size_t)(quote - cell->bytes);
    } while (cursor->at < cursor->end && *cursor->at == '"');
    skip_blanks(cursor);
    return at_cell_end(cursor) ? CELL_QUOTED : CELL_TEXT_AFTER_QUOTE;
}

/* Stops at the row's end, at a faulty cell or at MAX_CELLS. Returns the last cell's shape. */
static enum cell_shape scan_row(struct cursor *cursor, struct row *row, bool *quoted)
{
    skip_spacing(cursor);
    for (row->count = 0;; cursor->at += cursor->separator != ' ') {
        const enum cell_shape shape = scan_cell(cursor, &row->cells[row->count]);
        quoted[row->count++] = shape == CELL_QUOTED;
        skip_spacing(cursor);
        if (at_row_end(cursor) || shape == CELL_TEXT_AFTER_QUOTE || row->count == MAX_CELLS)
            return shape;
    }
}

static void decode_quotes(struct stream *stream, struct text *cell)
{
    char *bytes = stream->at + (cell->bytes - stream->at);
    size_t length = 0;
    for (size_t i = 0; i < cell->length; i += bytes[length++] == '"' ? 2 : 1) {
        stream->line += bytes[i] == stream->newline;
        bytes[length] = bytes[i];
    }
    cell->length = length;
}

bool split_row(struct stream *stream, char separator, struct row *row, struct error *err)
{
    struct cursor cursor;
    enum cell_shape shape;
    bool quoted[MAX_CELLS];
    for (;;) {
        cursor = (struct cursor){stream->at, stream->end, separator, stream->newline};
        shape = scan_row(&cursor, row, quoted);
        const size_t seen = stream_available(stream);
        if (cursor.at < cursor.end || stream->ended || seen > MAX_LINE_BYTES)
            break;
        if (!stream_fill(stream, seen < MAX_LINE_BYTES / 2 ? 2 * seen + 1 : MAX_LINE_BYTES + 1,
                         err))
            return false;
    }
    if (stream->at == stream->end) {
        row->count = 0;
        return true;
    }
    stream->line++;
    if (shape == CELL_UNCLOSED)
        return fail(err, "the quote that opens column %zu is not closed", row->count);
    if (shape == CELL_TEXT_AFTER_QUOTE)
        return fail(err, "column %zu has text after its closing quote", row->count);
    if (cursor.at - stream->at > MAX_LINE_BYTES)
        return fail(err, "the line is longer than the limit of 1 MiB");
    if (!at_row_end(&cursor))
        return fail(err, "the row has more than the limit of %d columns", MAX_CELLS);
    for (size_t i = 0; i < row->count; i++)
        if (quoted[i])
            decode_quotes(stream, &row->cells[i]);
    stream->at += cursor.at - stream->at + (cursor.at < cursor.end);
    return true;
}

/* Cuts a row at its separators, and returns the start of the next, or NULL if it is not plain. The
 * zeros after the window stop a row that crosses its end. Most rows fit one block, so that the
 * inner loop makes the same number of turns each time, and is predicted. */
static inline char *cut_row(char *row, char separator, cell_edge *edge, cell_edge *last)
{
    *edge++ = row - 1;
    char *block = row;
    for (;; block += BLOCK_BYTES) {
        const uint64_t separators = marks_equal_to(block, BLOCK_BYTES, separator);
        /* Line ends, blanks and quotes are all at or below '"'. */
        const uint64_t goes_on = marks_above(block, BLOCK_BYTES, '"') | separators;
#pragma GCC unroll 8
        for (uint64_t cuts = separators & ~(goes_on + 1); cuts; cuts &= cuts - 1)
            *edge++ = block + lowest_bit(cuts);
        const size_t length = lowest_bit(goes_on + 1);
        if (!unlikely(length == BLOCK_BYTES && edge <= last)) {
            *edge = block += length;
            break;
        }
    }
    if (edge != last)
        return NULL;
    if (block[0] == '\n')
        return block + 1;
    return block[0] == '\r' && block[1] == '\n' ? block + 2 : NULL;
}

size_t split_plain_rows(struct stream *stream, char separator, size_t width, size_t most,
                        cell_edge *edges)
{
    char *at = stream->at;
    size_t count = 0;
    for (; count < most; count++, edges += width + 1) {
        char *next = cut_row(at, separator, edges, edges + width);
        /* A row no longer than its separators and a CRLF may be empty. */
        if (unlikely(!next || (size_t)(next - at) <= width + 1))
            break;
        at = next;
    }
    stream->at = at;
    stream->line += count;
    return count;
}

/* With the byte that ends the cells, so that their lengths are compared too. */
bool cells_repeat(const cell_edge *edge, size_t width, size_t stride, size_t count)
{
    const size_t length = (size_t)(edge[width] - edge[0]);
    const cell_edge *end = edge + count * stride;
    for (size_t at = 1; at <= length; at += sizeof(uint64_t)) {
        const uint64_t mask = first_bytes_mask(length - at + 1), first = load_le64(*edge + at);
#pragma GCC unroll 8
        for (const cell_edge *row = edge; row != end; row += stride)
            if ((load_le64(*row + at) ^ first) & mask)
                return false;
    }
    return true;
}

void row_pack(struct stream *stream, const struct row *row, cell_edge *edges)
{
    char *to = stream->buffer + (row->cells[0].bytes - stream->buffer);
    edges[0] = to - 1;
    for (size_t i = 0; i < row->count; i++) {
        memmove(to, row->cells[i].bytes, row->cells[i].length);
        to += row->cells[i].length;
        edges[i + 1] = to++;
    }
}

void split_sample(struct text line, char separator, struct row *row)
{
    struct cursor cursor = {line.bytes, line.bytes + line.length, separator, '\n'};
    cursor.at += separator == ' ' && text_starts_with(line, "# ");
    bool quoted[MAX_CELLS];
    scan_row(&cursor, row, quoted);
}

bool row_is_empty(const struct row *row)
{
    for (size_t i = 0; i < row->count; i++)
        if (row->cells[i].length)
            return false;
    return true;
}

uint64_t cells_digest(const cell_edge *edges, size_t count)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < count; i++) {
        const struct text cell = text_without_bom(cell_at(edges + i));
        digest = mix64(digest + key_from_name(cell.bytes, cell.length));
    }
    return digest;
}
