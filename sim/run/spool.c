#include "sim/run/spool.h"

#include "sim/file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *copy_text(const char *text)
{
    return text ? strdup(text) : NULL;
}

static const char *free_text(const char *text)
{
    free((char *)text);
    return NULL;
}

static void change_texts(struct source_info *info, const char *(*change)(const char *text))
{
    const char **const named[] = {&info->name, &info->format, &info->replay, &info->description};
    for (size_t i = 0; i < COUNT_OF(named); i++)
        *named[i] = change(*named[i]);
    for (size_t i = 0; i < info->class_count; i++)
        info->class_names[i] = change(info->class_names[i]);
    for (size_t i = 0; i < info->note_count; i++)
        info->notes[i] = change(info->notes[i]);
}

static bool write_all(int file, const void *bytes, size_t length, struct error *err)
{
    for (size_t done = 0; done < length;) {
        const ssize_t written = write(file, (const char *)bytes + done, length - done);
        if (written < 0)
            return fail(err,
                        "cannot keep the decoded input in a temporary file: %s; TMPDIR can "
                        "name a folder with more room",
                        strerror(errno));
        done += (size_t)written;
    }
    return true;
}

/* From the share read so far, so that an input far too large is given up early. */
static bool will_exceed(const struct source *source, uint64_t bytes, uint64_t most_bytes)
{
    const bool can_tell = source->progress > 0 && bytes > most_bytes / 32;
    return most_bytes && (double)bytes / (can_tell ? source->progress : 1) > (double)most_bytes;
}

bool spool_fill(struct spool *spool, struct source *source, uint64_t most_bytes, struct error *err)
{
    struct batch batch;
    bool sound = true;
    spool->file = scratch_file_open(err);
    if (spool->file < 0)
        return false;
    for (spool->count = 0; !will_exceed(source, spool->count * sizeof *batch.requests, most_bytes);
         spool->count += batch.count) {
        sound = source->read(source, &batch, err);
        if (!sound)
            break;
        if (!batch.count) {
            spool->is_filled = true;
            spool->info = source->info;
            spool->info.setting_count = spool->info.event_count = 0;
            change_texts(&spool->info, copy_text);
            return true;
        }
        if (!write_all(spool->file, batch.requests, batch.count * sizeof *batch.requests, err)) {
            sound = most_bytes != 0; /* an input that may go unspooled can do without the room */
            break;
        }
    }
    close(spool->file);
    return sound;
}

struct replay {
    struct source source;
    const struct spool *spool;
    uint64_t done;
};

static bool replay_read(struct source *source, struct batch *batch, struct error *err)
{
    struct replay *replay = (struct replay *)source;
    const uint64_t left = replay->spool->count - replay->done;
    batch->count = left < BATCH_LENGTH ? (size_t)left : BATCH_LENGTH;
    const size_t bytes = batch->count * sizeof *batch->requests;
    if (pread(replay->spool->file, batch->requests, bytes,
              (off_t)(replay->done * sizeof *batch->requests)) != (ssize_t)bytes)
        return fail(err, "cannot read the decoded input back: %s", strerror(errno));
    replay->done += batch->count;
    source->progress = (double)replay->done / (double)(replay->spool->count + 1);
    return true;
}

static void replay_close(struct source *source)
{
    free(source);
}

struct source *spool_open(const struct spool *spool, struct error *err)
{
    struct replay *replay = malloc(sizeof *replay);
    if (!replay) {
        error_set(err, false, "out of memory");
        return NULL;
    }
    *replay = (struct replay){{replay_read, replay_close, 0, spool->info}, spool, 0};
    return &replay->source;
}

void spool_clear(struct spool *spool)
{
    if (spool->is_filled) {
        close(spool->file);
        change_texts(&spool->info, free_text);
    }
    *spool = (struct spool){0};
}
