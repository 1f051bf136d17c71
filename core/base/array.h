/* Arrays on the C library's heap, for code that reports a lack of memory and goes on. */
#ifndef CORE_BASE_ARRAY_H
#define CORE_BASE_ARRAY_H

#include <stddef.h>

/* Makes room for `count` items, and is false if there is none; the array is then as it was. It
 * starts as NULL, with a capacity of 0. */
#define ARRAY_RESERVE(items, capacity, count) \
    ((count) <= (capacity) || \
     ((items) = array_widen(items, &(capacity), count, sizeof *(items)), (count) <= (capacity)))

void *array_widen(void *items, size_t *capacity, size_t count, size_t item_bytes);

#endif
