/* The inside of an application, shared by the files of this folder alone. */
#ifndef WORKLOADS_APPLICATION_MODEL_H
#define WORKLOADS_APPLICATION_MODEL_H

#include "core/base/allocator.h"
#include "core/base/random.h"
#include "workloads/application/application.h"
#include "workloads/change.h"
#include "workloads/trace/key_map.h"

#include <math.h>

#define NEVER_NS INT64_MAX

/* A growing array. In those that others point into, item 0 stands for none. */
#define LIST_OF(type) \
    struct { \
        type *at; \
        uint32_t count, capacity; \
    }
#define LIST_ADD(allocator, list) \
    ((list).at = \
         list_room(allocator, (list).at, (list).count, &(list).capacity, sizeof *(list).at), \
     &(list).at[(list).count++])

static inline void *list_room(struct allocator *allocator, void *items, uint32_t count,
                              uint32_t *capacity, size_t item_bytes)
{
    if (count < *capacity)
        return items;
    if (count > INT32_MAX)
        allocator_give_up(allocator);
    *capacity = count + count / 2 + 16;
    return allocate_more(allocator, items, *capacity, item_bytes);
}

enum role { ROLE_NONE, ROLE_READ, ROLE_STORE, ROLE_ADD, ROLE_EXPIRE, ROLE_DELETE, ROLE_CHANGE };

/* A request without its time and key, and with any TTL counted from when it is sent. */
struct shape {
    struct request request;
    enum role role;
    /* Of its outline, which would take a look at the arguments each time. */
    uint16_t outline_flags;
    uint8_t outline_op;
};

enum mark {
    MET_ABSENT = 1 << 0, /* these two: what the capture so far says of the key */
    MET_PRESENT = 1 << 1,
    MET_UNWRITTEN = 1 << 2,
    IS_REFRESH = 1 << 3, /* an EXPIRE straight after a read */
    IS_MOVED = 1 << 4,   /* it is now part of what follows another request */
    GETS_NO_FILL = 1 << 5,
    IS_TALLY = 1 << 15,  /* in a thinned application, of reads that were left out */
    HAS_SEQUEL = 1 << 6, /* another kind of read comes straight after it */
    IS_SEQUEL = 1 << 7,
    IS_SECOND_LOOK = 1 << 8, /* a sequel where those are the habit */
};

struct captured {
    int64_t time_ns;
    uint32_t key;
    union {
        struct {
            uint32_t shape, fill; /* the fill that answered this read */
        };
        struct {
            uint32_t left_out_key, left_out_reads; /* a key of the whole application */
        };
    };
    uint32_t marks;
};

enum key_flag {
    KEY_AT_START = 1 << 0,
    KEY_NEVER_STORED = 1 << 1,
    KEY_BOUND = 1 << 2, /* some shape holds its name */
    KEY_SIZED = 1 << 3, /* kind and value_bytes are those of its own string */
};

struct known_key {
    uint64_t key;
    uint32_t fill;  /* its last in the capture */
    uint32_t value; /* a shape that builds its collection as the snapshot has it */
    uint32_t value_bytes;
    uint32_t expiry; /* the shape of its own refresh, or of its EXPIRE as a counter */
    uint16_t key_bytes, group;
    uint8_t db, class_id, kind, flags;
};

/* The writes that store one key. */
struct fill {
    uint32_t first_shape, step_count; /* most have one step, which is here to save a lookup */
    int64_t delay_ns;                 /* after its read */
    int64_t ttl_ms;                   /* 0: none */
    uint32_t second_step;             /* in `later_steps` */
    uint8_t kind;                     /* VALUE_STRING for any string */
};

/* The keys of one prefix. */
struct group {
    char prefix[MAX_PREFIX_BYTES], suffix[MAX_SUFFIX_BYTES];
    uint8_t prefix_bytes, suffix_bytes;
    uint16_t parent; /* which takes its keys if it is one of many small ones */
    uint16_t home;   /* itself, or that one */
    struct habit habit;
    LIST_OF(uint32_t) fills; /* to make others from */
    LIST_OF(int64_t) delays_ns;
    uint32_t expiry;       /* as of a key */
    uint32_t lead, sequel; /* shapes: a read like the first is followed by the second if it hits */
    uint8_t cohort;        /* from 1, if it gets fills: the guess is corrected for each apart */
    uint8_t counter_kind;
    double refresh_share;
    bool jitters; /* each fill draws its TTL anew */
    uint32_t saved_keys;
    int64_t saved_ttl_ms; /* the longest that is left */
};

/* What the capture shows of how a key stood at time 0, where no snapshot does. */
struct clue {
    int64_t hit_until_ns; /* negative if it never hit before it was written */
    int64_t missed_at_ns, first_read_ns;
    uint32_t uses;
    bool is_open; /* its first use depended on whether it was there */
};

struct application {
    struct memory_budget budget;
    struct allocator allocator;
    struct source_info info;
    struct classes *classes;
    uint32_t default_value_bytes;

    LIST_OF(struct captured) requests;
    LIST_OF(struct shape) shapes;
    /* Those that the capture names, then the snapshot's others, then those that were guessed. */
    LIST_OF(struct known_key) keys;
    uint32_t named_keys, sure_keys;
    struct key_share share; /* all, unless it is thinned */
    LIST_OF(struct group) groups;
    LIST_OF(struct key_name) chosen_prefixes; /* by --change and --usage */
    LIST_OF(struct fill) fills;
    LIST_OF(uint32_t) later_steps; /* shapes */
    uint32_t longest_fill;
    LIST_OF(struct guessed_key) guessed;
    struct guess guess;
    struct clue *clues; /* for each named key */
    struct shown_misses shown;
    bool has_snapshot, has_fresh_snapshot, has_earlier_snapshot;

    /* Needed only until the inference is done. */
    struct key_map key_ids, shape_ids, group_ids;
    int64_t *saved_deadlines_ns; /* for each named key */
};

#define RAN_OUT_OF_MEMORY(owner) setjmp((owner)->budget.on_failure)

static inline bool fail_for_memory(struct error *err)
{
    return fail(err, "out of memory: the capture is held whole; --requests takes its first part, "
                     "and --replay as-is streams it");
}

static inline uint64_t name_in_maps(uint8_t db, uint64_t key)
{
    return key + db * UINT64_C(0x9e3779b97f4a7c15);
}

/* For a pass over the requests that is now at `at`. */
static inline void fetch_coming(const struct application *app, uint32_t at)
{
    enum { AHEAD = 16 };
    if (at + AHEAD >= app->requests.count)
        return;
    const struct shape *shape = &app->shapes.at[app->requests.at[at + AHEAD].shape];
    prefetch(shape);
    prefetch(&shape->outline_op);
    prefetch(&app->keys.at[app->requests.at[at + AHEAD].key]);
}

/* capture.c */
uint32_t shape_for(struct application *app, struct request request, bool keeps_keys);
void application_note(struct application *app, const char *format, ...) PRINTF_LIKE(2, 3);
/* Where the number for `key` is kept; 0 if it is new. */
uint64_t *id_in(struct application *app, struct key_map *map, uint64_t key);

/* groups.c */
void groups_start(struct application *app, const struct input_spec *spec);
uint16_t group_for(struct application *app, struct key_name name);
void groups_merge_small(struct application *app);

static inline struct key_name group_prefix(const struct group *group)
{
    return (struct key_name){group->prefix, group->prefix_bytes};
}

static inline bool group_gets_fills(const struct group *group)
{
    return group->habit.usage <= USAGE_SLIDING;
}

static inline uint8_t broad_kind(uint8_t kind)
{
    return kind <= VALUE_SMALL_INTEGER ? VALUE_STRING : kind;
}

/* fills.c */
enum { ANY_KIND = VALUE_KIND_COUNT };
uint32_t fill_begin(struct application *app);
void fill_add_step(struct application *app, uint32_t shape);

static inline uint32_t fill_shape(const struct application *app, const struct fill *fill,
                                  size_t step)
{
    return step ? app->later_steps.at[fill->second_step + step - 1] : fill->first_shape;
}

/* Where the group, which has some, lists one that a key may borrow. */
static inline const uint32_t *fill_to_borrow(const struct group *group, uint64_t key,
                                             uint64_t tried)
{
    return &group->fills.at[scale_below(mix64(key + tried), group->fills.count)];
}

/* The key's own, or one of its prefix for a value of that kind. 0 if there is none. */
uint32_t fill_for(const struct application *app, const struct known_key *key, uint8_t kind);
/* Returns how many. With `is_borrowed`, the key's own value takes the place of the fill's. */
size_t fill_requests(const struct application *app, uint32_t id, const struct known_key *key,
                     bool is_borrowed, struct request *requests);

/* In place, since to copy a request whose fields have just been set stalls the processor. */
static inline void make_request(const struct application *app, uint32_t shape,
                                const struct known_key *key, struct request *request)
{
    *request = app->shapes.at[shape].request;
    request->key = key->key;
    request->key_bytes = key->key_bytes;
    request->class_id = key->class_id;
}

#endif
