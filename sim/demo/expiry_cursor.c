/* The table of deadlines after each of a few SLOW cycles: where its stale keys are, and where the
 * cursor has got to. */
#include "core/node/keys.h"
#include "sim/demo/scene.h"
#include "sim/demo/writer.h"

enum { SLICES = 32, FRAMES = 16, SETTLED_S = 20 };

struct film {
    const struct trial *trial;
    const struct writer *writer;
    cJSON *frames;
    uint32_t count;
};

/* How far round the cursor's circuit a bucket lies, from 0 to 1. */
static double place_of(const struct node *node, uint32_t bucket)
{
    const uint32_t mask = node->keys.databases[0].expires.arrays[0].mask;
    if (node->server->cycle.sweep != SWEEP_LIKE_SCAN)
        return (bucket & mask) / (mask + 1.0);
    double place = 0;
    for (int bit = 0; bit < 32; bit++)
        place += ldexp((bucket & mask) >> bit & 1, -1 - bit);
    return place;
}

static void see_cycle(void *context, const struct node *node, const struct observation *seen)
{
    struct film *film = context;
    if (seen->what != SEEN_CYCLE || seen->departure != EXPIRED_SLOW ||
        node->now_ns < SETTLED_S * NS_PER_S || film->count == FRAMES)
        return;
    double stored[SLICES] = {0}, stale[SLICES] = {0};
    for (uint32_t number = 0; number <= film->writer->written; number++) {
        const entry_id id = trial_find(film->trial, number);
        if (!id)
            continue;
        const uint32_t hash = table_hash(&node->keys.space, key_entry(node, id)->key);
        const size_t slice = (size_t)(place_of(node, hash) * SLICES);
        stored[slice]++;
        stale[slice] += key_is_stale(node, id);
    }
    cJSON *frame = cJSON_CreateObject();
    cJSON_AddItemToArray(film->frames, frame);
    film->count++;
    row_put(frame, "time", (double)node->now_ns / 1e9);
    row_put(frame, "examined", (double)seen->examined);
    row_put(frame, "deleted", (double)seen->deleted);
    row_put(frame, "cursor",
            node->server->cycle.sweep == SWEEP_RANDOM_KEYS
                ? NAN
                : place_of(node, node->keys.databases[0].cursor.bucket));
    for (size_t i = 0; i < SLICES; i++)
        row_append(frame, "stale", stored[i] > 0 ? stale[i] / stored[i] : 0);
}

static void measure(struct experiment *experiment)
{
    const struct config config =
        trial_config(experiment, "noeviction", (SETTLED_S + FRAMES + 1) * NS_PER_S);
    struct writer writer = {0};
    struct trial trial;
    struct film film = {.trial = &trial, .writer = &writer};
    if (!trial_start(&trial, experiment, &config, "cursor", &(struct observer){see_cycle, &film}))
        return;
    film.frames = cJSON_AddArrayToObject(trial.row, "frames");
    writer_run_until(&writer, &trial, config.settings.duration_ns);
    trial_finish(&trial);
}

static double stalest_slice(const cJSON *frames)
{
    double most = 0;
    for (const cJSON *frame = frames; frame; frame = frame->next)
        for (const cJSON *share = field_items(frame, "stale"); share; share = share->next)
            most = fmax(most, cJSON_GetNumberValue(share));
    return most;
}

/* Two columns to a slice. */
static void print_frames(const struct lesson *lesson, const cJSON *frames)
{
    const double most = stalest_slice(frames);
    fprintf(
        lesson->out, "%7s  %-*s %s\n", "time", 2 * SLICES - 1,
        phrase_of("stale keys by bucket (full height is %s)", figure_text(UNIT_SHARE, most).text)
            .text,
        "freed");
    for (const cJSON *frame = frames; frame; frame = frame->next) {
        const double cursor = floor(field_number(frame, "cursor") * 2 * SLICES);
        int column = 0;
        fprintf(lesson->out, "%6.2fs │", field_number(frame, "time"));
        for (const cJSON *share = field_items(frame, "stale"); share; column++) {
            if (column == cursor)
                lesson_paint(lesson, COLOUR_INK, ">");
            else
                lesson_paint(lesson, COLOUR_BLUE, share_block(cJSON_GetNumberValue(share) / most));
            share = column % 2 ? share->next : share;
        }
        fprintf(lesson->out, "│%5s\n", FIGURE(frame, "deleted", COUNT));
    }
    fputc('\n', lesson->out);
}

static void draw_frames(const struct lesson *lesson, const cJSON *frames)
{
    struct chart_point cells[FRAMES * SLICES], cursors[FRAMES];
    struct short_text times[FRAMES];
    const char *names[FRAMES];
    size_t count = 0, cell_count = 0;
    for (const cJSON *frame = frames; frame && count < FRAMES; frame = frame->next, count++) {
        const cJSON *share = field_items(frame, "stale");
        for (int slice = 0; share && slice < SLICES; share = share->next, slice++)
            cells[cell_count++] =
                (struct chart_point){slice, (double)count, .value = cJSON_GetNumberValue(share)};
        cursors[count] = (struct chart_point){.x = field_number(frame, "cursor") * SLICES - 0.5,
                                              .y = (double)count};
        snprintf(times[count].text, sizeof times[count].text, "%.2f s",
                 fmin(field_number(frame, "time"), 1e9));
        names[count] = times[count].text;
    }
    const struct chart_series series[] = {
        {NULL, CHART_HEAT, .points = cells, .count = cell_count},
        {"the cursor", CHART_POINTS, {.colour = COLOUR_VERMILION}, .points = cursors, count}};
    const struct chart_panel panel = {
        .series = series, .series_count = isnan(field_number(frames, "cursor")) ? 1 : 2};
    lesson_chart(lesson,
                 &(struct chart){.name = "expiry-cursor",
                                 .title = "The table of deadlines after each SLOW cycle",
                                 .caption = "Each row is the whole table, with its buckets in the "
                                            "order that they are swept, from left to right.",
                                 .x = {.hidden = true, .least = -0.5, .most = SLICES - 0.5},
                                 .y = {.names = names, .name_count = count},
                                 .z = {.label = "Stale keys", .unit = UNIT_SHARE},
                                 .panels = &panel,
                                 .panel_count = count > 0});
}

static void show(const struct lesson *lesson, const cJSON *rows)
{
    const cJSON *frames = field_items(rows, "frames");
    double cycles = 0, examined = 0, deleted = 0;
    for (const cJSON *frame = frames; frame; frame = frame->next) {
        cycles++;
        examined += field_number(frame, "examined");
        deleted += field_number(frame, "deleted");
    }
    if (!frames) {
        lesson_say(lesson, "Under these settings no SLOW cycle ended while the table was watched.");
        return;
    }
    lesson_say(lesson,
               "%s A cycle stops at the first batch with few stale keys. Each row is the table "
               "after one cycle, under the steady writes alone. On average a cycle looked at %s "
               "keys and freed %s.",
               isnan(field_number(frames, "cursor"))
                   ? "This server has no cursor: it draws batches of keys at random."
                   : "A cursor sweeps the buckets of the table of deadlines in batches, so it "
                     "comes next to those that were left longest.",
               figure_text(UNIT_COUNT, examined / cycles).text,
               figure_text(UNIT_COUNT, deleted / cycles).text);
    (lesson->page ? draw_frames : print_frames)(lesson, frames);
}

const struct scene cursor_scene = {"cursor", "How does a cycle find stale keys?", measure,
                                   .show = show};
