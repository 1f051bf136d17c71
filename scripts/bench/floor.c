/* The least that any simulator must do: read an oracle-general trace, and touch one slot of a table
 * for each request.
 * usage: floor TRACE SLOTS */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RECORD_BYTES = 24, KEY_OFFSET = 4, RECORDS_PER_READ = 4096 };

static uint64_t count_repeats(FILE *trace, uint64_t *slots, uint64_t slot_count)
{
    static unsigned char records[RECORDS_PER_READ][RECORD_BYTES];
    uint64_t repeats = 0;
    for (size_t count; !feof(trace) && !ferror(trace);) {
        count = fread(records, RECORD_BYTES, RECORDS_PER_READ, trace);
        for (size_t i = 0; i < count; i++) {
            uint64_t key;
            memcpy(&key, records[i] + KEY_OFFSET, sizeof key);
            uint64_t *slot = &slots[(key * UINT64_C(0x9e3779b97f4a7c15) >> 32) * slot_count >> 32];
            repeats += *slot == key;
            *slot = key;
        }
    }
    return repeats;
}

int main(int argc, char **argv)
{
    FILE *trace = argc == 3 ? fopen(argv[1], "rb") : NULL;
    if (!trace)
        return EXIT_FAILURE;
    const uint64_t slot_count = strtoull(argv[2], NULL, 10);
    uint64_t *slots = calloc(slot_count + 1, sizeof *slots);
    const int printed =
        slots ? printf("%" PRIu64 "\n", count_repeats(trace, slots, slot_count)) : 0;
    free(slots);
    fclose(trace);
    return printed > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
