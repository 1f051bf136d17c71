/* The requests of the other keys are dropped, and their reads are only tallied, since a sample's
 * hits are all reads less its scaled misses. A key that often misses would swing those misses by
 * being in or out, so it is kept either way, and announced for the simulation to count it once. */
#include "workloads/application/thinning.h"

enum { OFTEN_MISSED = 16, AHEAD = 32, TALLIES_IN_LAP = 1 << 14 };

struct fate {
    uint32_t id;                  /* in the thinned application; 0 if it is left out */
    uint8_t db, class_id, misses; /* the last up to OFTEN_MISSED */
};

struct thinning {
    const struct application *whole;
    struct application *thin;
    struct allocator *allocator;
    struct fate *fates; /* for each named key */
    struct pending_tally {
        uint32_t reads, key;
    } tallies[MAX_DATABASES][MAX_CLASSES];
};

static void count_misses(struct thinning *thinning)
{
    const struct application *whole = thinning->whole;
    for (const struct captured *request = whole->requests.at;
         request < whole->requests.at + whole->requests.count; request++)
        if ((request->fill || (request->marks & (MET_ABSENT | GETS_NO_FILL) &&
                               whole->shapes.at[request->shape].role == ROLE_READ)) &&
            thinning->fates[request->key].misses < OFTEN_MISSED)
            thinning->fates[request->key].misses++;
}

static void add_tally(struct thinning *thinning, struct pending_tally *tally, int64_t time_ns)
{
    *LIST_ADD(thinning->allocator, thinning->thin->requests) =
        (struct captured){.time_ns = time_ns,
                          .left_out_key = tally->key,
                          .left_out_reads = tally->reads,
                          .marks = IS_TALLY | IS_MOVED};
    tally->reads = 0;
}

static void choose_keys(struct thinning *thinning)
{
    const struct application *whole = thinning->whole;
    struct application *thin = thinning->thin;
    for (uint32_t id = 0; id < whole->keys.count; id++) {
        struct known_key key = whole->keys.at[id];
        const bool is_named = id < whole->named_keys;
        const bool is_announced = !id || (is_named && thinning->fates[id].misses == OFTEN_MISSED);
        const bool is_kept = is_announced || key_share_has(thin->share, key.key);
        if (is_announced) {
            key.flags |= KEY_BOUND;
            add_tally(thinning, &(struct pending_tally){0, id}, 0);
        }
        if (is_named) {
            thinning->fates[id] =
                (struct fate){is_kept ? thin->keys.count : 0, key.db, key.class_id, 0};
            thin->named_keys = thin->keys.count + is_kept;
        }
        if (is_kept)
            *LIST_ADD(thinning->allocator, thin->keys) = key;
    }
}

static void choose_requests(struct thinning *thinning)
{
    const struct application *whole = thinning->whole;
    for (const struct captured *request = whole->requests.at;
         request < whole->requests.at + whole->requests.count; request++) {
        if (request + AHEAD < whole->requests.at + whole->requests.count)
            prefetch(&thinning->fates[request[AHEAD].key]);
        const struct fate fate = thinning->fates[request->key];
        struct pending_tally *tally = &thinning->tallies[fate.db][fate.class_id];
        if ((fate.id || !request->key) && !(request->marks & IS_MOVED)) {
            struct captured *kept = LIST_ADD(thinning->allocator, thinning->thin->requests);
            *kept = *request;
            kept->key = fate.id;
        } else if (request_is_read(&whole->shapes.at[request->shape].request)) {
            tally->key = request->key;
            if (++tally->reads > whole->requests.count / TALLIES_IN_LAP)
                add_tally(thinning, tally, request->time_ns);
        }
    }
    for (size_t db = 0; db < MAX_DATABASES; db++)
        for (size_t class_id = 0; class_id < MAX_CLASSES; class_id++)
            if (thinning->tallies[db][class_id].reads)
                add_tally(thinning, &thinning->tallies[db][class_id],
                          whole->requests.at[whole->requests.count - 1].time_ns);
}

const struct application *application_thin(const struct application *whole, struct key_share share,
                                           struct allocator *allocator)
{
    struct application *thin = allocate(allocator, 1, sizeof *thin);
    struct thinning *thinning = allocate(allocator, 1, sizeof *thinning);
    *thin = *whole;
    thin->share = share;
    memset(&thin->keys, 0, sizeof thin->keys);
    memset(&thin->requests, 0, sizeof thin->requests);
    thinning->whole = whole;
    thinning->thin = thin;
    thinning->allocator = allocator;
    thinning->fates = allocate(allocator, whole->named_keys, sizeof *thinning->fates);
    count_misses(thinning);
    choose_keys(thinning);
    choose_requests(thinning);
    release(allocator, thinning->fates);
    release(allocator, thinning);
    return thin;
}
