/* The layout of an oracleGeneral record. Its first four bytes are the time in seconds. */
#ifndef WORKLOADS_TRACE_ORACLE_GENERAL_H
#define WORKLOADS_TRACE_ORACLE_GENERAL_H

enum {
    ORACLE_KEY_AT = 4,
    ORACLE_SIZE_AT = 12,
    ORACLE_NEXT_AT = 16, /* the position of this key's next request, from 1; -1 for none */
    ORACLE_RECORD_BYTES = 24,
};

#endif
