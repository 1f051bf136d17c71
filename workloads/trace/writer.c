#include "workloads/trace/writer.h"

#include "workloads/trace/writers.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

bool output_next_batch(struct output *output, struct error *err)
{
    struct batch *batch = &output->batch;
    batch->count = 0;
    if (ferror(output->file))
        return fail(err, "cannot write the trace: %s", strerror(errno));
    if (!output->past_end && !output->source->read(output->source, batch, err))
        return false;
    while (output->until_ns != NOT_GIVEN && batch->count &&
           batch->requests[batch->count - 1].time_ns > output->until_ns) {
        batch->count--;
        output->past_end = true;
    }
    return true;
}

int64_t output_origin_ns(const struct output *output)
{
    const int64_t start_ns = output->source->info.start_unix_ns;
    const bool is_read_back = start_ns > DAY_NS && start_ns <= MAX_UNIX_NS && output->batch.count &&
                              output->batch.requests[0].time_ns == 0;
    return is_read_back ? start_ns : 0;
}

bool trace_write(struct source *source, const char *format, int64_t until_ns, FILE *out,
                 struct error *err)
{
    static const char *const names[] = {"csv", "oracle-general", NULL};
    size_t index;
    if (!name_find("output format", format, name_in_array, names, &index, err))
        return false;
    struct output *output = calloc(1, sizeof *output);
    if (!output)
        return fail(err, "out of memory");
    output->source = source;
    output->until_ns = until_ns;
    output->file = out;
    const bool written = output_next_batch(output, err) &&
                         (index ? write_oracle_general(output, err) : write_csv(output, err));
    free(output);
    return written && ((fflush(out) == 0 && !ferror(out)) ||
                       fail(err, "cannot write the trace: %s", strerror(errno)));
}
