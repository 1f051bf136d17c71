#include "sim/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool cannot_write(const char *path, struct error *err)
{
    return fail(err, "cannot write %s: %s", path, strerror(errno));
}

bool output_open(struct output_file *file, const char *path, struct error *err)
{
    *file = (struct output_file){.stream = stdout, .path = "standard output"};
    if (strcmp(path, "-") == 0)
        return true;
    struct stat status;
    const bool exists = stat(path, &status) == 0, replaceable = !exists || S_ISREG(status.st_mode);
    /* Replace the file that a link names, not the link. */
    if (!exists || !replaceable || !realpath(path, file->path))
        snprintf(file->path, sizeof file->path, "%s", path);
    if (replaceable && snprintf(file->temporary, sizeof file->temporary, "%s.%ld.tmp", file->path,
                                (long)getpid()) >= (int)sizeof file->temporary)
        return fail(err, "cannot write %.200s: the path is too long", path);
    file->stream = fopen(replaceable ? file->temporary : path, "w");
    return file->stream || cannot_write(path, err);
}

bool output_commit(struct output_file *file, struct error *err)
{
    bool whole = fflush(file->stream) == 0 && !ferror(file->stream);
    if (file->stream != stdout)
        whole &= fclose(file->stream) == 0;
    file->stream = NULL;
    if (whole && (!file->temporary[0] || rename(file->temporary, file->path) == 0))
        return true;
    cannot_write(file->path, err);
    output_abandon(file);
    return false;
}

void output_abandon(struct output_file *file)
{
    if (file->stream && file->stream != stdout)
        fclose(file->stream);
    if (file->temporary[0])
        unlink(file->temporary);
    file->stream = NULL;
}

bool make_folder(const char *path, struct error *err)
{
    char partial[PATH_MAX];
    if (!path[0] || snprintf(partial, sizeof partial, "%s/", path) >= (int)sizeof partial)
        return fail(err, "cannot make the folder '%.200s': its name is empty or too long", path);
    for (char *slash = strchr(partial + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(partial, 0777) != 0 && errno != EEXIST)
            return fail(err, "cannot make the folder %s: %s", path, strerror(errno));
        *slash = '/';
    }
    return access(partial, W_OK | X_OK) == 0 || cannot_write(path, err);
}

int scratch_file_open(struct error *err)
{
    const char *folder = getenv("TMPDIR");
    folder = folder && *folder ? folder : "/tmp";
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/evictsim-XXXXXX", folder);
    const int descriptor = mkstemp(path);
    if (descriptor < 0) {
        error_set(err, false,
                  "cannot make a temporary file in %s: %s; set TMPDIR to another folder", folder,
                  strerror(errno));
        return -1;
    }
    unlink(path);
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    return descriptor;
}
