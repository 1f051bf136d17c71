/* A step of the build, not installed. */
#include "sim/cli/manual/manual.h"

#include <string.h>

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*write)(FILE *out);
    } kinds[] = {
        {"man", manual_write_page}, {"bash", manual_write_bash}, {"zsh", manual_write_zsh}};
    for (size_t i = 0; argc == 2 && i < COUNT_OF(kinds); i++)
        if (strcmp(argv[1], kinds[i].name) == 0) {
            kinds[i].write(stdout);
            return fflush(stdout) != 0 || ferror(stdout);
        }
    fputs("usage: write man|bash|zsh\n", stderr);
    return 2;
}
