#include "workloads/slots.h"

#include "core/base/array.h"
#include "core/request/argv.h"
#include "core/request/slot.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

struct hash_tags {
    pthread_mutex_t lock;
    atomic_bool is_known[SLOT_COUNT];
    struct tag {
        char bytes[MAX_PREFIX_BYTES];
        uint8_t length;
    } of[SLOT_COUNT];
};

struct hash_tags *hash_tags_create(struct error *err)
{
    struct hash_tags *tags = calloc(1, sizeof *tags);
    if (tags)
        pthread_mutex_init(&tags->lock, NULL);
    else
        error_set(err, false, "out of memory");
    return tags;
}

void hash_tags_destroy(struct hash_tags *tags)
{
    if (tags)
        pthread_mutex_destroy(&tags->lock);
    free(tags);
}

struct prefix_text hash_tags_text(const struct hash_tags *tags, uint32_t slot)
{
    const struct tag *tag = &tags->of[slot];
    return tags->is_known[slot] && tag->length
               ? key_prefix_text((struct key_name){tag->bytes, tag->length})
               : (struct prefix_text){""};
}

static void note_tag(struct hash_tags *tags, uint32_t slot, struct key_name name)
{
    const char *bytes = "";
    const size_t length = hash_tag_of(name.bytes, name.length, &bytes);
    pthread_mutex_lock(&tags->lock);
    if (!tags->is_known[slot]) {
        struct tag *tag = &tags->of[slot];
        tag->length = (uint8_t)(length < sizeof tag->bytes ? length : sizeof tag->bytes);
        memcpy(tag->bytes, bytes, tag->length);
        tags->is_known[slot] = true;
    }
    pthread_mutex_unlock(&tags->lock);
}

uint64_t hash_tags_place(struct hash_tags *tags, uint64_t key, struct key_name name)
{
    const uint32_t slot = slot_of_name(name.bytes, name.length);
    if (!tags->is_known[slot])
        note_tag(tags, slot, name);
    return key_in_slot(key, slot);
}

struct slotted_source {
    struct source source;
    struct source *inner;
    struct hash_tags *tags;
    /* The keys of the command in progress, with their slots. */
    uint64_t *named;
    size_t named_count, named_capacity;
};

static bool remember(struct slotted_source *self, uint64_t key, struct error *err)
{
    if (!ARRAY_RESERVE(self->named, self->named_capacity, self->named_count + 1))
        return fail(err, "out of memory");
    self->named[self->named_count++] = key;
    return true;
}

/* An argument need not have kept its bytes, so it takes the slot of the request that named it. The
 * two mostly come in the same order. */
static void place_arguments(const struct slotted_source *self, struct argv *argv)
{
    size_t at = 0;
    for (struct arg *arg = argv->args; arg < argv->args + argv->count; arg++)
        for (size_t left = arg->is_key && arg->digest ? self->named_count : 0; left; left--, at++) {
            const uint64_t key = self->named[at % self->named_count];
            if (key_in_slot(arg->digest, slot_of_key(key)) == key) {
                arg->digest = key;
                break;
            }
        }
}

static bool slotted_read(struct source *source, struct batch *batch, struct error *err)
{
    struct slotted_source *self = (struct slotted_source *)source;
    if (!self->inner->read(self->inner, batch, err))
        return false;
    for (size_t i = 0; i < batch->count; i++) {
        struct request *request = &batch->requests[i];
        if (request_names_key(request))
            request->key = hash_tags_place(self->tags, request->key, batch->names[i]);
        if ((request->op == OP_KEY || request->op == OP_COMMAND) &&
            !remember(self, request->key, err))
            return false;
        if (request->op == OP_COMMAND)
            place_arguments(self, (struct argv *)request->argv);
        if (request->op != OP_KEY)
            self->named_count = 0;
    }
    source->progress = self->inner->progress;
    source->info = self->inner->info;
    return true;
}

static void slotted_close(struct source *source)
{
    struct slotted_source *self = (struct slotted_source *)source;
    self->inner->close(self->inner);
    free(self->named);
    free(self);
}

struct source *source_add_slots(struct source *inner, struct hash_tags *tags, struct error *err)
{
    if (!inner || !tags)
        return inner;
    struct slotted_source *self = malloc(sizeof *self);
    if (!self) {
        inner->close(inner);
        error_set(err, false, "out of memory");
        return NULL;
    }
    *self = (struct slotted_source){
        {slotted_read, slotted_close, inner->progress, inner->info}, inner, .tags = tags};
    return &self->source;
}
