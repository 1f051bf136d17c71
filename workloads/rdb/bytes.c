#include "workloads/rdb/bytes.h"

#include "core/base/array.h"
#include "core/request/request.h"

#include <inttypes.h>
#include <lzf.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The Jones polynomial, reflected. No common library has it. */
#define CRC_POLYNOMIAL UINT64_C(0x95ac9329ac4bc9b5)

enum { LENGTH_32 = 0x80, LENGTH_64 = 0x81, ENCODED = 0xc0, ENCODED_LZF = 0xc3 };
enum { LZF_BEST_RATIO = 88, LZF_LONGEST_LITERAL = 32, PIECE_BYTES = 1 << 16 };

static void tabulate_remainders(uint64_t remainders[8][256])
{
    for (size_t byte = 0; byte < 256; byte++) {
        uint64_t remainder = byte;
        for (size_t bit = 1; bit <= 64; bit++) {
            remainder = remainder >> 1 ^ (remainder & 1 ? CRC_POLYNOMIAL : 0);
            remainders[(bit - 1) / 8][byte] = remainder;
        }
    }
}

bool rdb_input_open(struct rdb_input *in, const char *path)
{
    tabulate_remainders(in->remainders);
    in->has_failed = !stream_open(&in->stream, path, &in->failure);
    in->summed = in->stream.at;
    return !in->has_failed;
}

void rdb_input_close(struct rdb_input *in)
{
    stream_close(&in->stream);
    free(in->compressed.bytes);
}

uint64_t rdb_checksum(struct rdb_input *in)
{
    const uint8_t *at = (const uint8_t *)in->summed, *const end = (const uint8_t *)in->stream.at;
    uint64_t(*table)[256] = in->remainders, sum = in->checksum;
    in->summed_bytes += (uint64_t)(in->stream.at - in->summed);
    for (; end - at >= 8; at += 8) {
        uint64_t word;
        memcpy(&word, at, sizeof word);
        sum ^= word;
        sum = table[7][sum & 255] ^ table[6][sum >> 8 & 255] ^ table[5][sum >> 16 & 255] ^
              table[4][sum >> 24 & 255] ^ table[3][sum >> 32 & 255] ^ table[2][sum >> 40 & 255] ^
              table[1][sum >> 48 & 255] ^ table[0][sum >> 56];
    }
    for (; at < end; at++)
        sum = table[0][(sum ^ *at) & 255] ^ sum >> 8;
    in->summed = in->stream.at;
    return in->checksum = sum;
}

static void stop(struct rdb_input *in)
{
    in->has_failed = true;
    in->stream.end = in->stream.at;
}

void rdb_damaged(struct rdb_input *in, const char *format, ...)
{
    if (in->has_failed)
        return;
    char what[256];
    va_list args;
    va_start(args, format);
    vsnprintf(what, sizeof what, format, args);
    va_end(args);
    rdb_checksum(in);
    error_set(&in->failure, false, "the file is damaged at byte %" PRIu64 ": %s", in->summed_bytes,
              what);
    stop(in);
}

bool rdb_has(struct rdb_input *in, size_t count)
{
    if (stream_available(&in->stream) < count && !in->has_failed) {
        rdb_checksum(in);
        if (!stream_fill(&in->stream, count, &in->failure))
            stop(in);
        in->summed = in->stream.at;
    }
    return stream_available(&in->stream) >= count;
}

static bool require(struct rdb_input *in, size_t count)
{
    if (rdb_has(in, count) || in->has_failed)
        return !in->has_failed;
    error_set(&in->failure, false,
              "the file is cut short after %" PRIu64 " bytes; copy it again, or --partial uses "
              "the keys before the cut",
              in->summed_bytes + stream_available(&in->stream));
    in->is_cut = true;
    stop(in);
    return false;
}

const uint8_t *rdb_take_slowly(struct rdb_input *in, size_t count)
{
    static const uint8_t zeros[16];
    if (!require(in, count))
        return zeros;
    in->stream.at += count;
    return (const uint8_t *)in->stream.at - count;
}

static inline uint64_t length_from(struct rdb_input *in, uint8_t first)
{
    if (first < 0x40)
        return first;
    if (first < LENGTH_32)
        return (uint64_t)(first & 0x3f) << 8 | *rdb_take(in, 1);
    if (first <= LENGTH_64)
        return first == LENGTH_32 ? big_endian(rdb_take(in, 4), 4) : big_endian(rdb_take(in, 8), 8);
    rdb_damaged(in, "no length starts with 0x%02x", first);
    return 0;
}

uint64_t rdb_length(struct rdb_input *in)
{
    return length_from(in, *rdb_take(in, 1));
}

void *rdb_extend(struct rdb_input *in, struct rdb_buffer *buffer, size_t bytes)
{
    if (RARELY(in->has_failed))
        return NULL;
    if (RARELY(!ARRAY_RESERVE(buffer->bytes, buffer->capacity, buffer->length + bytes + 1))) {
        error_set(&in->failure, false, "out of memory");
        stop(in);
        return NULL;
    }
    buffer->length += bytes;
    return buffer->bytes + buffer->length - bytes;
}

void rdb_append(struct rdb_input *in, struct rdb_buffer *buffer, const void *item, size_t bytes)
{
    void *to = rdb_extend(in, buffer, bytes);
    if (to)
        memcpy(to, item, bytes);
}

size_t rdb_append_number(struct rdb_input *in, struct rdb_buffer *buffer, int64_t number)
{
    char digits[24], *const end = digits + sizeof digits - 1, *at = end;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    *at = '\0';
    do
        *--at = (char)('0' + rest % 10);
    while (rest /= 10);
    if (number < 0)
        *--at = '-';
    rdb_append(in, buffer, at, (size_t)(end - at) + 1);
    return (size_t)(end - at);
}

/* A NULL buffer steps over them. */
static void copy_bytes(struct rdb_input *in, struct rdb_buffer *buffer, size_t count)
{
    while (count) {
        const size_t piece = count < PIECE_BYTES ? count : PIECE_BYTES;
        if (stream_available(&in->stream) < piece && !require(in, piece))
            return;
        in->stream.at += piece;
        if (buffer)
            rdb_append(in, buffer, in->stream.at - piece, piece);
        count -= piece;
    }
}

static size_t checked_length(struct rdb_input *in, uint64_t length)
{
    if (RARELY(length > MAX_VALUE_BYTES))
        rdb_damaged(in, "a string of %" PRIu64 " bytes is over the limit of 512 MiB", length);
    return in->has_failed ? 0 : (size_t)length;
}

/* Compressed text starts with a count of the bytes that follow as they are. */
static bool starts_hyperloglog(struct rdb_input *in, bool is_compressed)
{
    static const char mark[] = "HYLL";
    if (!rdb_has(in, is_compressed + strlen(mark)))
        return false;
    return memcmp(in->stream.at + is_compressed, mark, strlen(mark)) == 0 &&
           (!is_compressed || (uint8_t)*in->stream.at < LZF_LONGEST_LITERAL);
}

static void decompress(struct rdb_input *in, struct rdb_buffer *buffer, size_t stored_bytes,
                       size_t length)
{
    in->compressed.length = 0;
    copy_bytes(in, &in->compressed, stored_bytes);
    char *to = rdb_extend(in, buffer, length);
    /* liblzf reads a first byte even where there is none. */
    if (to && (!stored_bytes || lzf_decompress(in->compressed.bytes, (unsigned)stored_bytes, to,
                                               (unsigned)length) != length))
        rdb_damaged(in, "a compressed string does not unpack");
}

size_t rdb_short_string(struct rdb_input *in, struct rdb_buffer *buffer, size_t most_bytes)
{
    const uint8_t first = *rdb_take(in, 1);
    if (first >= ENCODED && first < ENCODED_LZF) {
        const size_t width = (size_t)1 << (first - ENCODED);
        const int64_t number = sign_extended(little_endian(rdb_take(in, width), width), 8 * width);
        const size_t length = rdb_append_number(in, buffer, number);
        return in->has_failed ? 0 : length;
    }
    const bool is_compressed = first == ENCODED_LZF;
    const size_t stored_bytes =
        checked_length(in, is_compressed ? rdb_length(in) : length_from(in, first));
    const size_t length = is_compressed ? checked_length(in, rdb_length(in)) : stored_bytes;
    if (is_compressed && (!length || length / LZF_BEST_RATIO > stored_bytes))
        rdb_damaged(in, "%zu compressed bytes cannot hold %zu", stored_bytes, length);
    const bool is_kept = length <= most_bytes || starts_hyperloglog(in, is_compressed);
    if (is_kept && is_compressed)
        decompress(in, buffer, stored_bytes, length);
    else
        copy_bytes(in, is_kept ? buffer : NULL, stored_bytes);
    if (is_kept)
        rdb_append(in, buffer, "", 1);
    return in->has_failed ? 0 : length;
}

size_t rdb_string(struct rdb_input *in, struct rdb_buffer *buffer)
{
    return rdb_short_string(in, buffer, SIZE_MAX);
}
