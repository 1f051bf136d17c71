#include "sim/demo/writer.h"

enum { READ_BEHIND = WRITES_PER_S * WRITER_TTL_S + WRITES_PER_S / 10 };

void writer_run_until(struct writer *writer, struct trial *trial, int64_t time_ns)
{
    for (int64_t at_ns; (at_ns = writer->written * NS_PER_S / WRITES_PER_S) < time_ns;
         writer->written++) {
        trial_send(trial, at_ns, OP_SET, writer->written, WRITER_TTL_S * INT64_C(1000));
        if (writer->writes_per_read && writer->written % writer->writes_per_read == 0 &&
            writer->written >= READ_BEHIND)
            trial_send(trial, at_ns, OP_GET, writer->written - READ_BEHIND, 0);
    }
    trial_advance(trial, time_ns);
}

double trial_stale_share(const struct trial *trial)
{
    return trial->summary[METRIC_stale_keys] / trial->summary[METRIC_expires];
}

double trial_expiry_percent(const struct trial *trial)
{
    const struct settings *settings = &trial->config.settings;
    return 100 * trial->summary[METRIC_expire_cycle_seconds] * 1e9 /
           (double)(settings->duration_ns - settings->warmup_ns);
}
