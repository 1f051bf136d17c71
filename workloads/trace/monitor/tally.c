#include "workloads/trace/monitor/tally.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LISTED_NAMES = 16, LIST_BYTES = LISTED_NAMES * 64 };

void tally_add(struct name_tally *tally, const struct arg *name)
{
    struct tallied_name wanted = {"?", 0};
    for (size_t i = 0; i < name->length && i + 1 < sizeof wanted.name; i++) {
        const unsigned char c = (unsigned char)name->bytes[i];
        wanted.name[i] = (char)(isgraph(c) ? toupper(c) : '?');
    }
    size_t at = 0;
    while (at < tally->name_count && strcmp(tally->names[at].name, wanted.name) != 0)
        at++;
    tally->total++;
    if (at == TALLIED_NAMES)
        return;
    if (at == tally->name_count)
        tally->names[tally->name_count++] = wanted;
    tally->names[at].count++;
}

static int most_first(const void *left, const void *right)
{
    const struct tallied_name *a = left, *b = right;
    return a->count == b->count ? strcmp(a->name, b->name) : a->count > b->count ? -1 : 1;
}

void tally_describe(struct name_tally *tally, const char *what, struct trace *trace)
{
    if (!tally->total)
        return;
    qsort(tally->names, tally->name_count, sizeof *tally->names, most_first);
    char list[LIST_BYTES] = "";
    uint64_t unlisted = tally->total;
    for (size_t i = 0, used = 0; i < tally->name_count && i < LISTED_NAMES; i++) {
        const struct tallied_name *entry = &tally->names[i];
        used += (size_t)snprintf(list + used, sizeof list - used, "%s%s %s", i ? ", " : "",
                                 entry->name, format_count((double)entry->count).text);
        unlisted -= entry->count;
    }
    trace_note(trace, "%s %s command%s: %s%s%s.", what, format_count((double)tally->total).text,
               tally->total == 1 ? "" : "s", list, unlisted ? ", others " : "",
               unlisted ? format_count((double)unlisted).text : "");
}
