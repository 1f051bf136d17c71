/* From a Redis command to requests. Each command is a row in the table of its family.
 *
 * MONITOR also shows commands that failed. A translator checks arguments in the order in which
 * Redis 7.0 does, because a command that fails before its lookup counts no hit or miss. */
#ifndef WORKLOADS_TRACE_MONITOR_COMMAND_H
#define WORKLOADS_TRACE_MONITOR_COMMAND_H

#include "workloads/source.h"

enum { SHARED_INTEGERS = 10000 };

struct named_request {
    struct request request;
    struct key_name name;
};

/* One command being translated, and the requests that it has become. */
struct translation {
    const struct command *command;
    const struct key_name *args; /* the command's name first; each is followed by a NUL */
    size_t arg_count;
    int64_t start_unix_ms;
    uint8_t db;
    uint8_t highest_db; /* of any line so far */
    bool estimated;     /* the outcome depends on values or replies, which a capture lacks */
    const char *problem;
    struct named_request *requests;
    size_t count;
    size_t capacity;
    struct named_request discarded; /* stands in once there is a problem */
};

enum command_trait {
    ESTIMATED = 1 << 0,
    IN_SECONDS = 1 << 1, /* its time is not in milliseconds */
    NEGATES = 1 << 2,    /* DECR */
    BLOCKS = 1 << 3,     /* it has a time-out among its arguments */
    RUNS_SCRIPT = 1 << 4,
    OPENS_TRANSACTION = 1 << 5,
    ENDS_TRANSACTION = 1 << 6,
};

struct command {
    const char *name;
    int32_t arity; /* as Redis counts: with the name, and negative for "at least" */
    void (*translate)(struct translation *t); /* yields nothing for a command that fails */
    uint8_t op;
    uint8_t kind;
    uint16_t flags;  /* enum request_flag */
    uint16_t traits; /* enum command_trait */
};

/* Each ends with a row that has no name. */
extern const struct command string_commands[], key_commands[], collection_commands[],
    server_commands[];

/* Adds a request with the row's kind. The pointer is good until the next one is added. */
struct request *emit_named(struct translation *t, enum operation op, struct key_name key);
struct request *emit(struct translation *t, enum operation op, size_t key_arg);
/* The same, with the row's operation and flags. */
struct request *emit_row(struct translation *t, size_t key_arg);
/* A RENAME or COPY. */
struct request *emit_transfer(struct translation *t, enum operation op, struct key_name from,
                              struct key_name to);
/* Reads the sources, and stores a result that is taken to be like the first of them. */
void emit_store(struct translation *t, size_t target_arg, size_t first_arg, size_t source_count);

bool arg_is(const struct translation *t, size_t arg, const char *word);
bool args_equal(const struct translation *t, size_t a, size_t b);
/* As string2ll: canonical decimals only. */
bool text_integer(struct key_name text, int64_t *number);
bool arg_integer(const struct translation *t, size_t arg, int64_t *number);
/* Gives the request the argument's size, and the encoding that Redis would choose for it. */
void set_value(const struct translation *t, struct request *request, size_t arg);
/* False where Redis finds the time too large. */
bool time_to_ms(int64_t time, bool in_seconds, int64_t *ms);
/* `ms` is a Unix time if the request has REQUEST_TTL_AT. */
void set_ttl(const struct translation *t, struct request *request, int64_t ms);

void first_key(struct translation *t);
void every_key(struct translation *t);
void no_key(struct translation *t);

#endif
