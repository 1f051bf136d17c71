/* The keys of one server, in numbered databases. Each database has a main table of all its keys,
 * and an expires table of those that have a deadline. */
#ifndef CORE_KEYSPACE_KEYSPACE_H
#define CORE_KEYSPACE_KEYSPACE_H

#include "core/keyspace/footprint.h"
#include "core/keyspace/sampling.h"

enum { MOST_GROWTHS = 64 };

struct sweep_cursor {
    uint32_t bucket;
    uint32_t slot; /* 0 unless the server has tables for each */
};

struct database {
    struct table main, expires;
    struct sweep_cursor cursor; /* of the expiry cycles */
    uint32_t scanned;           /* where the last SCAN of a capture stopped */
    struct sweep_map *map;      /* of the expires table; NULL until idle time is skipped */
    double stops_due;           /* under --sample-rate: see sampled_cycle.h */
    struct tally *tallies;      /* by class; NULL until the database is first used */
};

/* A main table that began to grow. */
struct growth {
    int64_t time_ns;
    uint32_t buckets;
    uint8_t db;
};

struct keyspace {
    struct table_space space;
    uint32_t key_count, deadline_count;
    struct slot_tables *slots; /* NULL unless the server has tables for each slot */
    struct sampling sampling;
    struct footprint footprint;
    uint32_t growth_count;
    struct growth growths[MOST_GROWTHS]; /* a ring of the latest */
    uint32_t open_count;
    uint8_t open[MAX_DATABASES]; /* the databases ever used, in order */
    struct database databases[MAX_DATABASES];
};

#endif
