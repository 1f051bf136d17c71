#include "sim/capture/cli.h"

#include "core/base/array.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

enum { NOT_FOUND = 127, MOST_WORDS = 32, READ_BYTES = 1 << 20, MOST_REPLY_BYTES = 64 << 20 };

double monotonic_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void list_words(const struct cli_options *options, const struct address *address,
                       const char *const *words, const char **list)
{
    const char *const pairs[][2] = {{"-s", address->socket},
                                    {"-h", address->socket ? NULL : address->host},
                                    {"-p", address->socket ? NULL : address->port},
                                    {"--user", address->user[0] ? address->user : NULL},
                                    {"--sni", address->uses_tls ? address->host : NULL},
                                    {"--cacert", options->ca_file},
                                    {"--cert", options->certificate_file},
                                    {"--key", options->key_file}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (pairs[i][1]) {
            *list++ = pairs[i][0];
            *list++ = pairs[i][1];
        }
    if (address->uses_tls)
        *list++ = "--tls";
    while ((*list++ = *words++))
        continue;
}

static _Noreturn void become_cli(int output, const struct cli_options *options,
                                 const struct address *address, const char *const *words)
{
    /* In a group of its own it misses the terminal's Ctrl-C, and is stopped in good order. */
    setpgid(0, 0);
#ifdef __linux__
    prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_DFL);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    unsetenv("VALKEYCLI_AUTH");
    unsetenv("REDISCLI_AUTH");
    if (address->password[0])
        setenv("REDISCLI_AUTH", address->password, 1);
    const char *list[MOST_WORDS];
    list_words(options, address, words, list + 1);
    const char *const programs[] = {options->program ? options->program : "redis-cli",
                                    options->program ? NULL : "valkey-cli", NULL};
    for (size_t i = 0; (list[0] = programs[i]); i++)
        execvp(list[0], (char *const *)list);
    _exit(NOT_FOUND);
}

bool cli_start(struct cli *cli, const struct cli_options *options, const struct address *address,
               const char *const *words, struct error *err)
{
    int ends[2];
    cli_close(cli);
    if (!(cli->text = calloc(1, 1)) || pipe(ends) != 0)
        return fail(err, "cannot start redis-cli: %s", strerror(errno));
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
#ifdef F_SETPIPE_SZ
    fcntl(ends[0], F_SETPIPE_SZ, READ_BYTES); /* what waits here does not wait in the server */
#endif
    const pid_t pid = fork();
    if (pid == 0)
        become_cli(ends[1], options, address, words);
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return fail(err, "cannot start redis-cli: %s", strerror(errno));
    }
    cli->pid = pid;
    cli->output = ends[0];
    return true;
}

static int reap(struct cli *cli)
{
    int status = 0;
    close(cli->output);
    while (waitpid(cli->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    cli->pid = 0;
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

bool cli_read(struct cli *cli)
{
    if (!cli->pid)
        return true;
    if (!ARRAY_RESERVE(cli->text, cli->capacity, cli->length + READ_BYTES + 1))
        return false;
    const ssize_t count = read(cli->output, cli->text + cli->length, READ_BYTES);
    if (count > 0)
        cli->text[cli->length += (size_t)count] = '\0';
    if (count == 0) {
        const int status = reap(cli);
        cli->has_succeeded = status == 0;
        if (status == NOT_FOUND && !cli->length)
            cli->length = (size_t)snprintf(
                cli->text, READ_BYTES,
                "cannot run redis-cli or valkey-cli; install one, or name it with --cli");
    }
    return true;
}

void cli_drop(struct cli *cli, size_t length)
{
    memmove(cli->text, cli->text + length, cli->length - length + 1);
    cli->length -= length;
}

void cli_close(struct cli *cli)
{
    if (cli->pid) {
        kill(-cli->pid, SIGKILL);
        kill(cli->pid, SIGKILL);
        reap(cli);
    }
    free(cli->text);
    *cli = (struct cli){0};
}

bool cli_ask(struct cli *cli, const struct cli_options *options, const struct address *address,
             const char *const *words, struct error *err)
{
    const double deadline_s = monotonic_s() + SILENCE_LIMIT_S;
    if (!cli_start(cli, options, address, words, err))
        return false;
    while (cli->pid) {
        if (monotonic_s() > deadline_s)
            return fail(err, "%s did not answer within %d s", address_name(address).text,
                        SILENCE_LIMIT_S);
        poll(&(struct pollfd){cli->output, POLLIN, 0}, 1, 1000);
        if (!cli_read(cli) || cli->length > MOST_REPLY_BYTES)
            return fail(err, "the answer of %s is too long", address_name(address).text);
    }
    return true;
}

struct phrase cli_complaint(const struct cli *cli, const struct address *address)
{
    const char *line = cli->text ? strstr(cli->text, "AUTH failed") : "";
    if (!line) {
        line = cli->text + cli->length;
        while (line > cli->text && strchr("\r\n", line[-1]))
            line--;
        while (line > cli->text && line[-1] != '\n')
            line--;
    }
    const char *quoted = strstr(line, "ERROR,\"");
    line = quoted ? quoted + strlen("ERROR,\"") : line;
    struct phrase text = phrase_of("%.*s", (int)strcspn(line, quoted ? "\"" : "\r\n"), line);
    /* A server repeats the arguments of a command that it does not know, and that may be AUTH. */
    char *echo = strstr(text.text, ", with args beginning");
    if (echo || (address->password[0] && (echo = strstr(text.text, address->password))))
        *echo = '\0';
    const size_t length = strlen(text.text);
    if (length && text.text[length - 1] == '.')
        text.text[length - 1] = '\0';
    return length ? text : phrase_of("no answer");
}
