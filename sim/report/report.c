#include "sim/report/report.h"

#include "core/units.h"
#include "sim/file.h"
#include "sim/report/csv.h"
#include "sim/report/table.h"
#include "sim/report/text.h"
#include "sim/results/fields.h"

bool report_print(const struct results *results, const struct report_options *options, FILE *out,
                  struct error *err)
{
    static const enum metric_id counts[] = {METRIC_evicted_keys, METRIC_expired_keys,
                                            METRIC_rejected_writes};
    const char *metric = options->metric ? options->metric : "hit_ratio";
    struct table table = {0};
    table_column(&table, "policy", COLUMN_TEXT);
    table_column(&table, metric, COLUMN_NUMBER);
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        table_column(&table, metrics[counts[i]].label, COLUMN_NUMBER);
    bool whole = true;
    for (size_t slot = 0; whole && slot < results_slots(results); slot++) {
        if (!results_has(results, slot))
            continue;
        cJSON *run = results_get(results, slot, false, err);
        const cJSON *summary = field_of(run, "summary");
        whole = run != NULL;
        table_text(&table, field_text(field_of(run, "config"), "maxmemory-policy"));
        table_text(&table, phrase_of("%.6g", field_number(summary, metric)).text);
        for (size_t i = 0; i < COUNT_OF(counts); i++)
            table_text(&table, format_count(field_metric(summary, counts[i])).text);
        cJSON_Delete(run);
    }
    if (whole)
        table_print(&table, out);
    table_free(&table);
    return whole;
}

static bool write_file(const struct results *results, const char *folder, const char *name,
                       bool (*write)(const struct results *, FILE *, struct error *),
                       struct error *err)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    struct output_file file;
    if (!output_open(&file, path, err))
        return false;
    if (write(results, file.stream, err))
        return output_commit(&file, err);
    output_abandon(&file);
    return false;
}

bool report_write(const struct results *results, const struct report_options *options,
                  const char *folder, struct error *warning, struct error *err)
{
    (void)options;
    *warning = (struct error){0};
    return make_folder(folder, err) &&
           write_file(results, folder, "results.json", results_write, err) &&
           write_file(results, folder, "results.csv", csv_write, err);
}
