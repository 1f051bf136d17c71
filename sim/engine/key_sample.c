#include "sim/engine/key_sample.h"

#include <math.h>

enum { SAMPLE_STREAM = 0x5a3b1e };

void key_sample_start(struct key_sample *sample, const struct settings *settings,
                      struct allocator *allocator)
{
    if (settings->sample_rate == 1)
        return;
    sample->salt = random_stream((uint64_t)settings->seed, SAMPLE_STREAM).state;
    sample->below = (uint64_t)(settings->sample_rate * 0x1p64);
    sample->reads = allocate(allocator, MAX_DATABASES, sizeof *sample->reads);
    early_keys_start(&sample->early, settings, allocator);
}

void key_sample_reset_counts(struct key_sample *sample, int64_t since_ns)
{
    if (!sample->reads)
        return;
    memset(sample->reads, 0, MAX_DATABASES * sizeof *sample->reads);
    early_keys_reset_counts(&sample->early, since_ns);
}

size_t key_sample_filter(struct key_sample *sample, const struct request *requests, size_t count,
                         struct request *kept)
{
    bool is_sampled[SAMPLED_AT_ONCE];
    size_t kept_count = 0;
    for (size_t i = 0; i < count; i++) {
        const struct request *request = &requests[i];
        sample->used[request->db] = true;
        sample->reads[request->db][request->class_id] += request_is_read(request);
        is_sampled[i] = mix64(request->key ^ sample->salt) < sample->below;
        if (is_sampled[i] || !request_names_key(request)) {
            kept[kept_count++] = *request;
            sample->has_kept_key |= request_names_key(request);
        }
    }
    sample->has_dropped_key |= kept_count < count;
    early_keys_follow(&sample->early, requests, is_sampled, count);
    return kept_count;
}

static int64_t fixed_bytes(const struct settings *settings)
{
    return settings->base_bytes + settings->client_bytes;
}

struct settings key_sample_settings(const struct settings *full)
{
    struct settings small = *full;
    const int64_t room_bytes = full->maxmemory_bytes - fixed_bytes(full);
    if (full->sample_rate == 1)
        return small;
    if (room_bytes > 0)
        small.maxmemory_bytes =
            fixed_bytes(full) + most_of(1, llround((double)room_bytes * full->sample_rate));
    if (full->max_keys)
        small.max_keys = most_of(1, llround((double)full->max_keys * full->sample_rate));
    return small;
}

double key_sample_full_bytes(const struct settings *full, int64_t used_bytes)
{
    return (double)fixed_bytes(full) +
           round((double)(used_bytes - fixed_bytes(full)) / full->sample_rate);
}
