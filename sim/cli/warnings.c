#include "sim/cli/warnings.h"

#include "core/policy.h"
#include "sim/cli/terminal.h"
#include "sim/results/fields.h"

#include <string.h>

static double number(const cJSON *run, const char *part, const char *name)
{
    return cJSON_GetNumberValue(cJSON_GetObjectItem(cJSON_GetObjectItem(run, part), name));
}

static const char *word(const cJSON *parent, const char *part, const char *name)
{
    const char *text =
        cJSON_GetStringValue(cJSON_GetObjectItem(cJSON_GetObjectItem(parent, part), name));
    return text ? text : "";
}

static bool warn_if_lacking(const struct server *server, const struct policy *policy)
{
    if (!policy || !server || policy_in_server(policy, server))
        return false;
    terminal_say("warning: %s has no %s, which %s; it is simulated as if it had", server->name,
                 policy->name,
                 policy->availability == IN_NO_SERVER ? "is in no server" : "came with Redis 8.8");
    return true;
}

/* Tables mark a first policy that is in no server, but not one that an event brings. */
static bool warn_of_missing_policy(const cJSON *run)
{
    const struct policy *first = policy_named(word(run, "config", "maxmemory-policy"));
    const struct server *server = server_nearest(word(run, "config", "server"));
    bool warned = first && first->availability != IN_NO_SERVER && warn_if_lacking(server, first);
    for (const cJSON *event = field_items(run, "events"); event && !warned; event = event->next) {
        const char *value = strchr(field_text(event, "label"), '=');
        warned = value && warn_if_lacking(server, policy_named(value + 1));
    }
    return warned;
}

/* A capture begins on a warm server, and the simulation on an empty one. */
static bool is_cold(const cJSON *run)
{
    const double first_uses = number(run, "summary", "misses_first_use");
    const double misses = number(run, "summary", "keyspace_misses");
    return first_uses > misses / 2 &&
           first_uses > (misses + number(run, "summary", "keyspace_hits")) / 10;
}

bool warn_about(const struct results *results, struct error *err)
{
    bool warned_of_policy = false;
    const bool is_trace = name_equals(word(results_head(results), "input", "kind"), "trace");
    double first_use_share = 0;
    for (size_t i = 0; i < results_slots(results); i++) {
        if (!results_has(results, i))
            continue;
        cJSON *run = results_get(results, i, false, err);
        if (!run)
            return false;
        warned_of_policy = warned_of_policy || warn_of_missing_policy(run);
        const double share =
            number(run, "summary", "misses_first_use") / number(run, "summary", "keyspace_misses");
        if (is_cold(run) && share > first_use_share)
            first_use_share = share;
        cJSON_Delete(run);
    }
    fflush(stdout);
    /* The server that verify starts is as cold as the simulated one. */
    if (is_trace && first_use_share > 0 &&
        !cJSON_HasObjectItem(results_head(results), "verification"))
        terminal_say(
            "warning: up to %.0f%% of the misses are first uses of a key, which a warm "
            "server may have held; --warmup T counts only from T on, and a longer trace helps",
            first_use_share * 100);
    return true;
}
