/* A command's arguments, as Redis's argv: the name first.
 *
 * Most of what a client sends is payload, of which a server's answer depends only on the length and
 * on whether two pieces are equal. So each argument has a length and a digest, and its bytes may be
 * missing: long payload is dropped on reading, and made-up commands never had any. */
#ifndef CORE_REQUEST_ARGV_H
#define CORE_REQUEST_ARGV_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct arg {
    const char *bytes; /* followed by a NUL; or NULL */
    union {
        uint64_t digest; /* equal for equal arguments; of a key, the request's `key` */
        int64_t number;  /* if is_integer */
    };
    uint32_t length;
    bool is_integer; /* a canonical signed 64-bit decimal, and no key */
    bool is_key;
};

/* One block of memory: the arguments' bytes follow the array. */
struct argv {
    const struct redis_command *command;
    int64_t origin_unix_ms;  /* the sender's clock at time 0, which its absolute times go by */
    int64_t written_unix_ms; /* on a replica: when the master ran it, which TTLs count from */
    uint64_t client;         /* tells connections apart; 0 if that is not known */
    uint32_t size_bytes;     /* of the whole block; a multiple of 8 */
    uint32_t count;
    struct arg args[];
};

/* `bytes` must be followed by a NUL. Neither copies them. */
struct arg arg_of_text(const char *bytes, size_t length);
struct arg arg_of_key(const char *bytes, size_t length);
/* The same, in place. */
void arg_digest_text(struct arg *arg);
void arg_digest_key(struct arg *arg);
/* These two have no bytes. */
struct arg arg_of_integer(int64_t number);
struct arg arg_of_payload(uint64_t digest, uint32_t length);

/* Ignores letter case. `word` is in capitals. */
bool arg_is(const struct arg *arg, const char *word);
/* As string2ll: canonical decimals only. */
bool text_integer(const char *bytes, size_t length, int64_t *number);
/* As getDoubleFromObject: infinities pass, and NaN and spaces do not. */
bool arg_real(const struct arg *arg, double *number);
/* As INCRBYFLOAT adds, and the text that it stores. False if the sum is not finite. */
struct real_sum {
    double number;
    struct arg text; /* without bytes */
};
bool real_add(double old, double step, struct real_sum *sum);
/* The hash of the key that it names. */
uint64_t arg_key(const struct arg *arg);

static inline bool arg_integer(const struct arg *arg, int64_t *number)
{
    *number = arg->number;
    return arg->is_integer;
}

static inline bool args_equal(const struct arg *a, const struct arg *b)
{
    return a->digest == b->digest && a->length == b->length;
}

size_t argv_size_bytes(const struct arg *args, size_t count);
/* Fills `argv`, which has that size and its other fields set, with a copy of the arguments. */
void argv_fill(struct argv *argv, const struct arg *args, size_t count);
/* Mends the pointers of a block that has been copied. */
void argv_moved(struct argv *argv);

#endif
