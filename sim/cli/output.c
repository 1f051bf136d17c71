#include "sim/cli/output.h"

#include "sim/cli/terminal.h"
#include "sim/file.h"
#include "sim/metrics.h"
#include "sim/report/warnings.h"

#include <string.h>
#include <sys/stat.h>

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return a && b && stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

bool output_spares_inputs(const struct arguments *arguments, const char *path, struct error *err)
{
    static const char *const inputs[] = {"trace", "workload", "config", "recording"};
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        if (is_same_file(path, argument(arguments, inputs[i])))
            return fail_usage(err, "writing %s would replace the --%s file", path, inputs[i]);
    return true;
}

static bool can_write(const char *path, struct error *err)
{
    struct stat status;
    struct output_file file;
    /* Opening a pipe would wait for its reader, and closing it would send that one away. */
    if (stat(path, &status) == 0 && S_ISFIFO(status.st_mode))
        return true;
    if (!output_open(&file, path, err))
        return false;
    output_abandon(&file);
    return true;
}

bool output_check_file(const struct arguments *arguments, const char *path, struct error *err)
{
    return output_spares_inputs(arguments, path, err) && can_write(path, err);
}

bool output_check(const struct arguments *arguments, struct error *err)
{
    const char *metric = argument(arguments, "metric"), *json = argument(arguments, "json");
    size_t index;
    return (!metric || name_find("metric", metric, metric_name_at, NULL, &index, err)) &&
           (!argument(arguments, "out") || make_folder(argument(arguments, "out"), err)) &&
           (!json || output_check_file(arguments, json, err));
}

bool output_wants_series(const struct arguments *arguments)
{
    return argument(arguments, "json") || argument(arguments, "out");
}

bool output_wants_table(const struct arguments *arguments)
{
    return !argument(arguments, "json") || strcmp(argument(arguments, "json"), "-") != 0;
}

const char *output_metric(const struct arguments *arguments)
{
    const char *metric = argument(arguments, "metric");
    struct error unused;
    size_t index;
    return metric && name_find("metric", metric, metric_name_at, NULL, &index, &unused)
               ? metrics[index].name
               : NULL;
}

static bool write_json(const struct results *results, const char *path, struct error *err)
{
    struct output_file file;
    if (!output_open(&file, path, err))
        return false;
    return output_close(&file, results_write(results, file.stream, err), err);
}

bool output_close_folder(struct folder *folder, bool is_written, struct error *err)
{
    if (!folder_close(folder, is_written, err))
        return false;
    if (folder->warning.message[0])
        terminal_say("%s", folder->warning.message);
    return true;
}

bool output_write_files(const struct arguments *arguments, const struct results *results,
                        folder_writer write_folder, bool for_slides, struct error *err)
{
    const struct report_options options = {output_metric(arguments), for_slides};
    const char *json = argument(arguments, "json");
    struct folder folder = {.path = argument(arguments, "out")};
    /* Ctrl-C then cannot part a folder's files, and gnuplot's are cleared away. */
    const sigset_t held = interruptions_hold();
    const bool written =
        !folder.path ||
        output_close_folder(&folder, write_folder(results, &options, &folder, err), err);
    interruptions_release(&held);
    return written && (!json || write_json(results, json, err));
}

static bool say_warnings(const struct results *results, struct error *err)
{
    struct warnings warnings;
    if (!warnings_find(results, &warnings, err))
        return false;
    fflush(stdout);
    for (size_t i = 0; i < warnings.count; i++)
        terminal_say("warning: %s", warnings.items[i].text);
    return true;
}

void output_name_page(const struct arguments *arguments)
{
    const char *folder = argument(arguments, "out");
    if (!folder)
        return;
    putchar('\n');
    text_put_plain(phrase_of("Charts and results: %s/report.html", folder).text, stdout);
    putchar('\n');
}

bool output_results(const struct arguments *arguments, const struct results *results,
                    bool for_slides, struct error *err)
{
    const struct report_options options = {output_metric(arguments), for_slides};
    if (!output_write_files(arguments, results, report_write, for_slides, err))
        return false;
    if (output_wants_table(arguments)) {
        if (!report_print(results, &options, stdout, err))
            return false;
        output_name_page(arguments);
    }
    return say_warnings(results, err);
}
