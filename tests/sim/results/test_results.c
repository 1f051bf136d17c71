#include "sim/results/fields.h"
#include "sim/results/results.h"
#include "tests/support/testing.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { THREADS = 4, RUNS = 400 };

#define HEAD "{\"schema\":1,\"command\":\"run\","
#define RUN "{\"config\":{\"name\":\"a\\\"]}\"},\"summary\":{\"hit_ratio\":0.25}"

static struct results *load_text(const char *text, struct error *err)
{
    char path[] = "/tmp/evictsim-test-XXXXXX";
    const int descriptor = mkstemp(path);
    assert_int_equal(write(descriptor, text, strlen(text)), strlen(text));
    close(descriptor);
    struct results *results = results_load(path, err);
    unlink(path);
    return results;
}

static char *written(const struct results *results)
{
    char *text;
    size_t length;
    struct error err;
    FILE *out = open_memstream(&text, &length);
    assert_true(results_write(results, out, &err));
    fclose(out);
    return text;
}

static bool put_numbered(struct results *results, size_t index)
{
    struct error err;
    cJSON *run = cJSON_CreateObject();
    cJSON_AddNumberToObject(cJSON_AddObjectToObject(run, "config"), "seed", (double)index);
    cJSON_AddNumberToObject(cJSON_AddObjectToObject(run, "summary"), "x", (double)index / 7);
    const bool stored = results_put(results, index, run, "[{\"time\":1.50}]", &err);
    cJSON_Delete(run);
    return stored;
}

struct worker {
    struct results *results;
    size_t first;
    pthread_t thread;
};

static void *put_share(void *argument)
{
    const struct worker *worker = argument;
    for (size_t i = worker->first; i < RUNS; i += THREADS)
        put_numbered(worker->results, RUNS - 1 - i);
    return NULL;
}

TEST(threads_fill_slots_in_any_order)
{
    struct error err;
    struct results *results = results_create("sweep", &err);
    struct worker workers[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        workers[i] = (struct worker){.results = results, .first = i};
        pthread_create(&workers[i].thread, NULL, put_share, &workers[i]);
    }
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(workers[i].thread, NULL);
    assert_int_equal(results_slots(results), RUNS);
    for (size_t i = 0; i < RUNS; i++) {
        cJSON *run = results_get(results, i, i % 2, &err);
        assert_near(field_number(field_of(run, "config"), "seed"), i, 0);
        assert_int_equal(cJSON_GetArraySize(field_of(run, "series")), i % 2);
        cJSON_Delete(run);
    }
    results_destroy(results);
}

TEST(saving_loading_and_copying_keep_every_byte)
{
    struct error err;
    struct results *results = results_create("sweep", &err), *copy = results_create("sweep", &err);
    assert_true(put_numbered(results, 5) && put_numbered(results, 2));
    assert_false(results_has(results, 3));
    char *saved = written(results);
    struct results *loaded = load_text(saved, &err);
    assert_int_equal(results_slots(loaded), 2);
    assert_true(results_copy_run(copy, 9, loaded, 1, &err));
    assert_true(results_copy_run(copy, 0, loaded, 0, &err));
    char *copied = written(copy);
    assert_string_equal(copied, saved);
    free(copied);
    free(saved);
    results_destroy(results);
    results_destroy(loaded);
    results_destroy(copy);
}

TEST(layout_and_order_of_fields_make_no_difference)
{
    struct error err;
    struct results *results =
        load_text("\xef\xbb\xbf {\r\n \"runs\" : [\r\n\t" RUN " , \"series\" : [ ] } ],\r\n"
                  "\"command\": \"run\", \"schema\": 1 }\r\n\r\n",
                  &err);
    assert_non_null(results);
    cJSON *run = results_get(results, 0, true, &err);
    assert_string_equal(field_text(field_of(run, "config"), "name"), "a\"]}");
    assert_near(field_metric(field_of(run, "summary"), METRIC_hit_ratio), 0.25, 0);
    cJSON_Delete(run);
    results_destroy(results);
}

TEST(a_wrong_file_is_refused_with_its_line_and_cause)
{
    static const char *const cases[][2] = {
        {"", ":1: the file ends too soon"},
        {"time,key\n", ":1: found 't'; expected results"},
        {"\xff\xfe{", "UTF-8"},
        {"{\"schema\":2}", "schema 2; this release reads schema 1"},
        {"{\"classes\":[]}", "has no 'schema'"},
        {HEAD "\"axes\":[]}", "has no 'runs'"},
        {HEAD "\"runs\":[],\"runs\":[]}", "'runs' stands twice"},
        {HEAD "\"runs\":[\n" RUN "},\n" RUN, ":3: the file ends too soon"},
        {HEAD "\"runs\":[\n{\"config\":{}}]}", ":2: this run has no 'summary'"},
        {HEAD "\"runs\":[{\"config\":3}]}", "'config' is 3; expected an object"},
        {HEAD "\"runs\":[" RUN ",\"series\":[\noops,\n\n1]}]}", ":2: found 'oops,'"},
        {HEAD "\"runs\":[]}\n{}", ":2: found '{'; expected the end"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err;
        assert_null(load_text(cases[i][0], &err));
        assert_contains(err.message, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_fill_slots_in_any_order),
        cmocka_unit_test(saving_loading_and_copying_keep_every_byte),
        cmocka_unit_test(layout_and_order_of_fields_make_no_difference),
        cmocka_unit_test(a_wrong_file_is_refused_with_its_line_and_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
