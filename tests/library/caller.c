/* A program that has called setlocale, for tests/cli/test_library.py.
 * usage: caller run|feed [NAME VALUE]... -- METRIC...
 * feed reads "TIME_NS OPERATION KEY VALUE_BYTES TTL_MS" lines, and reads a metric after each. */
#include <evictsim.h>
#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

static bool feed(struct evictsim *sim)
{
    int64_t time_ns = 0, ttl_ms;
    int operation;
    char key[64];
    size_t value_bytes;
    while (scanf("%" SCNd64 "%d%63s%zu%" SCNd64, &time_ns, &operation, key, &value_bytes,
                 &ttl_ms) == 5)
        if (!evictsim_request(sim, time_ns, operation, key, strlen(key), value_bytes, ttl_ms) ||
            !evictsim_metric(sim, "keys", &(double){0}))
            return false;
    return evictsim_advance(sim, time_ns);
}

int main(int argc, char **argv)
{
    setlocale(LC_ALL, "");
    struct evictsim *sim = evictsim_create();
    bool sound = true;
    int word = 2;
    for (; strcmp(argv[word], "--") != 0; word += 2)
        sound = sound && evictsim_set(sim, argv[word], argv[word + 1]);
    sound = sound && (strcmp(argv[1], "run") == 0 ? evictsim_run(sim) : feed(sim));
    for (double value; sound && ++word < argc;)
        if ((sound = evictsim_metric(sim, argv[word], &value)))
            printf("%.17g\n", value);
    fputs(evictsim_error(sim), stderr);
    evictsim_destroy(sim);
    return !sound;
}
