/* The C library's decoders follow the locale, which this program never sets. */
#ifndef SIM_UTF8_H
#define SIM_UTF8_H

#include <stddef.h>

/* The bytes of the printable character that starts `text`; 0 if there is none. */
size_t utf8_printable_bytes(const char *text);
/* Turns bytes that are not UTF-8 into '?', as JSON needs. Returns `text`, which may be NULL. */
char *utf8_repair(char *text);

#endif
