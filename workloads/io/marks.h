/* Finds bytes in a block of a stream's window, a bit for each, where a loop over them would
 * mispredict. A block may reach into the stream's margin. */
#ifndef WORKLOADS_IO_MARKS_H
#define WORKLOADS_IO_MARKS_H

#include "core/request/digits.h"

#ifdef __SSE2__
#include <emmintrin.h>

enum { LANE_BYTES = 16 };

static inline uint64_t lane_equal_to(const char *lane, char byte)
{
    return (uint32_t)_mm_movemask_epi8(
        _mm_cmpeq_epi8(_mm_loadu_si128((const void *)lane), _mm_set1_epi8(byte)));
}

static inline uint64_t lane_above(const char *lane, char limit)
{
    return (uint32_t)_mm_movemask_epi8(
        _mm_adds_epu8(_mm_loadu_si128((const void *)lane), _mm_set1_epi8((char)(0x7f - limit))));
}
#else
enum { LANE_BYTES = 8 };

static inline uint64_t word_above(uint64_t bytes, char limit)
{
    const uint64_t tops = ((bytes & EACH_BYTE(0x7f)) + EACH_BYTE(0x7fU - (uint8_t)limit)) | bytes;
    return (tops & EACH_BYTE(0x80)) * UINT64_C(0x0002040810204081) >> 56;
}

static inline uint64_t lane_equal_to(const char *lane, char byte)
{
    return word_above(load_le64(lane) ^ EACH_BYTE((uint8_t)byte), 0) ^ 0xff;
}

static inline uint64_t lane_above(const char *lane, char limit)
{
    return word_above(load_le64(lane), limit);
}
#endif

/* A block is 16, 32, 48 or 64 bytes. */
static inline uint64_t marks_equal_to(const char *block, int bytes, char byte)
{
    uint64_t marks = 0;
#pragma GCC unroll 8
    for (int at = 0; at < bytes; at += LANE_BYTES)
        marks |= lane_equal_to(block + at, byte) << at;
    return marks;
}

/* `limit` is in ASCII, so any other byte is above it. */
static inline uint64_t marks_above(const char *block, int bytes, char limit)
{
    uint64_t marks = 0;
#pragma GCC unroll 8
    for (int at = 0; at < bytes; at += LANE_BYTES)
        marks |= lane_above(block + at, limit) << at;
    return marks;
}

#endif
