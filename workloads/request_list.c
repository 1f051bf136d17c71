#include "workloads/request_list.h"

#include "core/base/array.h"
#include "core/types/call.h"

#include <stdlib.h>
#include <string.h>

/* No option, number, score or stream ID is longer; what is can only be payload. */
enum { LONGEST_WORD = 48, CHUNK_BYTES = 1 << 18 };

struct list_chunk {
    struct list_chunk *older;
    size_t used_bytes, size_bytes;
    _Alignas(8) char bytes[];
};

static NEVER_INLINE bool add_chunk(struct request_list *list, size_t bytes, struct error *err)
{
    const size_t size_bytes = bytes > CHUNK_BYTES ? bytes : CHUNK_BYTES;
    struct list_chunk *chunk = malloc(sizeof *chunk + size_bytes);
    if (!chunk)
        return fail(err, "out of memory");
    *chunk = (struct list_chunk){list->chunks, 0, size_bytes};
    list->chunks = chunk;
    return true;
}

static ALWAYS_INLINE void *keep(struct request_list *list, size_t bytes, struct error *err)
{
    bytes = (bytes + 7) / 8 * 8;
    if ((!list->chunks || list->chunks->size_bytes - list->chunks->used_bytes < bytes) &&
        !add_chunk(list, bytes, err))
        return NULL;
    list->chunks->used_bytes += bytes;
    return list->chunks->bytes + list->chunks->used_bytes - bytes;
}

/* Returns the copy, which callers change in place: to copy a request whose fields have just been
 * set stalls the processor. NULL if memory ran out. */
static ALWAYS_INLINE struct request *put(struct request_list *list, const struct request *request,
                                         struct key_name name, struct error *err)
{
    if (RARELY(!ARRAY_RESERVE(list->items, list->capacity, list->count + 1))) {
        error_set(err, false, "out of memory");
        return NULL;
    }
    struct key_name kept = {"", 0};
    if (!list->drops_names && name.bytes && name.length) {
        char *copy = keep(list, name.length, err);
        if (!copy)
            return NULL;
        kept = (struct key_name){memcpy(copy, name.bytes, name.length), name.length};
    }
    struct named_request *item = &list->items[list->count++];
    item->request = *request;
    item->name = kept;
    return &item->request;
}

bool request_list_put(struct request_list *list, const struct request *request,
                      struct key_name name, struct error *err)
{
    return put(list, request, name, err);
}

/* A command, or the part of a separable one that is for one key. */
struct piece {
    const struct redis_command *command;
    struct arg *args;
    uint32_t count;
    struct request request;
};

/* `key` may be NULL. */
static ALWAYS_INLINE struct request *put_for_key(struct request_list *list,
                                                 const struct request *request,
                                                 const struct arg *key, struct error *err)
{
    static const struct arg no_key;
    key = key ? key : &no_key;
    struct request *copy = put(list, request, (struct key_name){key->bytes, key->length}, err);
    if (copy) {
        copy->key = key->digest;
        copy->key_bytes = (uint16_t)key->length;
    }
    return copy;
}

static bool put_rejected(struct request_list *list, struct request request, struct error *err)
{
    request.op = OP_PING;
    return put_for_key(list, &request, NULL, err);
}

static uint32_t payload_bytes(const struct piece *piece)
{
    if (piece->command->value_at)
        return piece->args[piece->command->value_at].length;
    uint64_t bytes = 0;
    for (uint32_t at = 1; at < piece->count && piece->command->traits & DENY_OOM; at++)
        bytes += piece->args[at].is_key ? 0 : piece->args[at].length;
    return bytes < MAX_VALUE_BYTES ? (uint32_t)bytes : MAX_VALUE_BYTES;
}

static bool put_whole(struct request_list *list, const struct piece *piece,
                      const struct sender_stamp *stamp, struct error *err)
{
    const struct redis_command *command = piece->command;
    struct argv *argv = keep(list, argv_size_bytes(piece->args, piece->count), err);
    if (!argv)
        return false;
    *argv = (struct argv){
        .command = command, .origin_unix_ms = stamp->origin_unix_ms, .client = stamp->client};
    argv_fill(argv, piece->args, piece->count);
    uint16_t flags = piece->request.flags & (uint16_t)~REQUEST_READS_OLD;
    uint32_t at = next_key_place(command, piece->args, piece->count, 0);
    for (bool is_first = true;; is_first = false) {
        const uint32_t next = at ? next_key_place(command, piece->args, piece->count, at) : 0;
        const bool is_read =
            at && command->traits & READS && !(is_first && command->traits & STORES);
        struct request *request =
            put_for_key(list, &piece->request, at ? &piece->args[at] : NULL, err);
        if (!request)
            return false;
        request->kind = command->kind;
        request->flags = flags | (is_read ? REQUEST_READS_OLD : 0);
        request->op = next ? OP_KEY : at ? OP_COMMAND : OP_KEYLESS;
        if (!next) {
            request->argv = argv;
            request->value_bytes = payload_bytes(piece);
            return true;
        }
        at = next;
        if (flags & REQUEST_FILL)
            flags ^= REQUEST_FILL | REQUEST_GUARDED;
    }
}

static bool put_piece(struct request_list *list, struct piece *piece,
                      const struct sender_stamp *stamp, bool *is_rejected, struct error *err)
{
    const struct redis_command *command = piece->command;
    if (!command->plain || (list->is_verbatim && command->traits & SEPARABLE))
        return put_whole(list, piece, stamp, err);
    struct request plain = piece->request;
    if (!command->plain(command, piece->args, piece->count, stamp->origin_unix_ms, &plain)) {
        *is_rejected = true;
        return put_rejected(list, piece->request, err);
    }
    /* The loop that serves plain reads looks at no flags. */
    const bool is_special_read = plain.op == OP_GET && stamp->request.flags;
    if (!command->run && !is_special_read && !list->is_verbatim)
        return put_for_key(list, &plain, request_names_key(&plain) ? &piece->args[1] : NULL, err);
    if (!put_whole(list, piece, stamp, err))
        return false;
    list->items[list->count - 1].request.flags |= plain.flags & REQUEST_READS_OLD;
    return true;
}

static bool digest(const struct request_list *list, const struct piece *piece, struct error *err)
{
    const struct redis_command *command = piece->command;
    const bool keeps_bytes = list->is_verbatim || command->traits & KEEPS_BYTES;
    const int8_t count_at = command->keys.count_at;
    struct arg *args = piece->args;
    if (count_at && args[count_at].bytes)
        arg_digest_text(&args[count_at]);
    uint32_t key_at = next_key_place(command, args, piece->count, 0);
    for (uint32_t at = 1; at < piece->count; at++) {
        struct arg *arg = &args[at];
        if (at == key_at) {
            if (arg->length > MAX_KEY_BYTES)
                return fail(err, "a key is over the limit of 65,535 bytes");
            if (arg->bytes && !arg->is_key)
                arg_digest_key(arg);
            arg->is_key = true;
            key_at = next_key_place(command, args, piece->count, at);
        } else if (arg->bytes) {
            arg_digest_text(arg);
            arg->bytes = arg->length <= LONGEST_WORD || keeps_bytes ? arg->bytes : NULL;
        }
    }
    return true;
}

bool request_list_add(struct request_list *list, const struct redis_command *command,
                      struct arg *args, size_t count, const struct sender_stamp *stamp,
                      bool *is_rejected, struct error *err)
{
    bool unused;
    is_rejected = is_rejected ? is_rejected : &unused;
    struct piece piece = {command, args, (uint32_t)count, stamp->request};
    const uint32_t step = (uint32_t)command->keys.step;
    const bool separates = command->traits & SEPARABLE;
    *is_rejected = !command_takes(command, count) || (separates && (count - 1) % step);
    if (*is_rejected)
        return put_rejected(list, piece.request, err);
    if (!digest(list, &piece, err))
        return false;
    if (!separates || list->is_verbatim)
        return put_piece(list, &piece, stamp, is_rejected, err);
    for (uint32_t at = 1; at < count; at += step) {
        struct arg one[] = {args[0], args[at], args[at + step - 1]};
        piece.args = one;
        piece.count = 1 + step;
        if (!put_piece(list, &piece, stamp, is_rejected, err))
            return false;
        piece.request.flags &= (uint16_t) ~(REQUEST_QUEUED | REQUEST_GROWS_LATER);
        piece.request.flags |= REQUEST_CONTINUES;
    }
    return true;
}

static void free_chunks(struct list_chunk *chunk)
{
    for (struct list_chunk *older; chunk; chunk = older) {
        older = chunk->older;
        free(chunk);
    }
}

void request_list_clear(struct request_list *list)
{
    list->count = 0;
    if (!list->chunks)
        return;
    free_chunks(list->chunks->older);
    list->chunks->older = NULL;
    list->chunks->used_bytes = 0;
}

void request_list_free(struct request_list *list)
{
    free_chunks(list->chunks);
    free(list->items);
    *list = (struct request_list){0};
}
