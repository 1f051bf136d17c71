#include "core/request/argv.h"

#include "core/request/name.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { LONGEST_INTEGER = 20, REAL_DECIMALS = 17 };

bool text_integer(const char *bytes, size_t length, int64_t *number)
{
    if (!length || length > LONGEST_INTEGER)
        return false;
    const bool negative = bytes[0] == '-';
    if (length == negative || (bytes[negative] == '0' && length > 1))
        return false;
    *number = 0;
    for (size_t i = negative; i < length; i++) {
        const int digit = bytes[i] - '0';
        if (digit < 0 || digit > 9 || __builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, negative ? -digit : digit, number))
            return false;
    }
    return true;
}

void arg_digest_text(struct arg *arg)
{
    arg->is_key = false;
    arg->is_integer = text_integer(arg->bytes, arg->length, &arg->number);
    if (!arg->is_integer)
        arg->digest = XXH3_64bits(arg->bytes, arg->length);
}

struct arg arg_of_text(const char *bytes, size_t length)
{
    struct arg arg = {.bytes = bytes, .length = (uint32_t)length};
    arg_digest_text(&arg);
    return arg;
}

void arg_digest_key(struct arg *arg)
{
    arg->is_key = true;
    arg->is_integer = false;
    arg->digest = key_from_name(arg->bytes, arg->length);
}

struct arg arg_of_key(const char *bytes, size_t length)
{
    struct arg arg = {.bytes = bytes, .length = (uint32_t)length};
    arg_digest_key(&arg);
    return arg;
}

struct arg arg_of_integer(int64_t number)
{
    struct arg arg = {.number = number, .length = 1 + (number < 0), .is_integer = true};
    while (number /= 10)
        arg.length++;
    return arg;
}

struct arg arg_of_payload(uint64_t digest, uint32_t length)
{
    return (struct arg){.digest = digest, .length = length};
}

bool arg_is(const struct arg *arg, const char *word)
{
    if (!arg->bytes)
        return false;
    size_t at = 0;
    for (; word[at]; at++) {
        const char letter = arg->bytes[at];
        if ((letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter) != word[at])
            return false;
    }
    return at == arg->length;
}

bool arg_real(const struct arg *arg, double *number)
{
    if (arg->is_integer) {
        *number = (double)arg->number;
        return true;
    }
    if (!arg->bytes || !arg->length || isspace((unsigned char)arg->bytes[0]))
        return false;
    char *rest;
    *number = strtod(arg->bytes, &rest);
    return rest == arg->bytes + arg->length && !isnan(*number);
}

/* The server adds in long double and prints 17 decimals, which hides the error of 0.1 + 0.2. Here
 * the 15 digits that a double is sure of do the same. */
bool real_add(double old, double step, struct real_sum *sum)
{
    const double exact = old + step;
    if (!isfinite(exact))
        return false;
    const double largest = fmax(fmax(fabs(old), fabs(step)), fabs(exact));
    const int whole_digits = largest > 0 ? (int)floor(log10(largest)) + 1 : 1;
    char text[DBL_MAX_10_EXP + REAL_DECIMALS + 4];
    size_t length =
        (size_t)snprintf(text, sizeof text, "%.*f",
                         (int)fmax(1, fmin(REAL_DECIMALS, DBL_DIG - whole_digits)), exact);
    while (text[length - 1] == '0')
        length--;
    length -= text[length - 1] == '.';
    text[length] = '\0';
    sum->number = strtod(text, NULL);
    sum->text = sum->number == 0 ? arg_of_integer(0) : arg_of_text(text, length);
    sum->text.bytes = NULL;
    return true;
}

uint64_t arg_key(const struct arg *arg)
{
    return arg->is_key || !arg->bytes ? arg->digest : key_from_name(arg->bytes, arg->length);
}

size_t argv_size_bytes(const struct arg *args, size_t count)
{
    size_t bytes = sizeof(struct argv) + count * sizeof *args;
    for (size_t i = 0; i < count; i++)
        bytes += args[i].bytes ? (size_t)args[i].length + 1 : 0;
    return (bytes + 7) / 8 * 8;
}

void argv_fill(struct argv *argv, const struct arg *args, size_t count)
{
    char *to = (char *)(argv->args + count);
    for (size_t i = 0; i < count; i++) {
        /* Field by field, as they were just written: a wider load would wait for those stores. */
        argv->args[i].bytes = args[i].bytes;
        argv->args[i].digest = args[i].digest;
        argv->args[i].length = args[i].length;
        argv->args[i].is_integer = args[i].is_integer;
        argv->args[i].is_key = args[i].is_key;
        if (!args[i].bytes)
            continue;
        argv->args[i].bytes = memcpy(to, args[i].bytes, args[i].length);
        to += args[i].length;
        *to++ = '\0';
    }
    argv->count = (uint32_t)count;
    argv->size_bytes = (uint32_t)(((size_t)(to - (char *)argv) + 7) / 8 * 8);
}

void argv_moved(struct argv *argv)
{
    const char *at = (const char *)(argv->args + argv->count);
    for (struct arg *arg = argv->args; arg < argv->args + argv->count; arg++)
        if (arg->bytes) {
            arg->bytes = at;
            at += (size_t)arg->length + 1;
        }
}
