/* Splits delimited text into rows and cells, with the quoting of RFC 4180. Spaces round a cell are
 * dropped unless they are inside its quotes. */
#ifndef WORKLOADS_TRACE_TABLE_SPLITTER_H
#define WORKLOADS_TRACE_TABLE_SPLITTER_H

#include "workloads/trace/stream.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { MAX_CELLS = 256, BLOCK_BYTES = 32 };

/* The cells lie in the stream's window, and are good until it is read again. */
struct row {
    size_t count; /* 0 at the end of the stream */
    struct text cells[MAX_CELLS + BLOCK_BYTES];
};

bool split_any_row(struct stream *stream, char separator, struct row *row, struct error *err);
/* Splits a line for a look at it: quotes are dropped and not decoded, and excess cells ignored. */
void split_sample(struct text line, char separator, struct row *row);
bool row_is_empty(const struct row *row);
/* The same for rows with the same cells, whether or not a BOM comes first. */
uint64_t row_digest(const struct row *row);

/* A bit for each byte of a block. */
struct block_marks {
    uint32_t separators;
    uint32_t unusual; /* up to '"', so line ends, blanks and quotes; but not separators */
};

static inline struct block_marks mark_block(const char *block, char separator)
{
    struct block_marks marks = {0};
#ifdef __SSE2__
#pragma GCC unroll 2
    for (int at = 0; at < BLOCK_BYTES; at += 16) {
        const __m128i bytes = _mm_loadu_si128((const void *)(block + at));
        const __m128i low = _mm_cmpeq_epi8(_mm_min_epu8(bytes, _mm_set1_epi8('"')), bytes);
        const __m128i separators = _mm_cmpeq_epi8(bytes, _mm_set1_epi8(separator));
        marks.separators |= (uint32_t)_mm_movemask_epi8(separators) << at;
        marks.unusual |= (uint32_t)_mm_movemask_epi8(low) << at;
    }
#else
    for (int at = 0; at < BLOCK_BYTES; at++) {
        marks.separators |= (uint32_t)(block[at] == separator) << at;
        marks.unusual |= (uint32_t)((unsigned char)block[at] <= '"') << at;
    }
#endif
    marks.unusual &= ~marks.separators;
    return marks;
}

/* Reads the next row. Most rows have no quote or blank, and are cut where their separators are;
 * the zeros after the window send a row that crosses its end the longer way too. */
static inline bool split_row(struct stream *stream, char separator, struct row *row,
                             struct error *err)
{
    struct text *cell = row->cells;
    char *start = stream->at;
    for (char *block = start; cell < row->cells + MAX_CELLS - BLOCK_BYTES; block += BLOCK_BYTES) {
        const struct block_marks marks = mark_block(block, separator);
        for (uint32_t cuts = marks.separators & (marks.unusual - 1) & ~marks.unusual; cuts;
             cuts &= cuts - 1) {
            char *cut = block + (uint32_t)__builtin_ctz(cuts);
            *cell++ = (struct text){start, (size_t)(cut - start)};
            start = cut + 1;
        }
        if (!marks.unusual)
            continue;
        char *stop = block + (uint32_t)__builtin_ctz(marks.unusual);
        *cell++ = (struct text){start, (size_t)(stop - start)};
        if (*stop != '\n' && (*stop != '\r' || *++stop != '\n'))
            break;
        row->count = (size_t)(cell - row->cells);
        stream->at = stop + 1;
        stream->line++;
        return true;
    }
    return split_any_row(stream, separator, row, err);
}

#endif
