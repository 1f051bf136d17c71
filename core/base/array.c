#include "core/base/array.h"

#include <stdint.h>
#include <stdlib.h>

void *array_widen(void *items, size_t *capacity, size_t count, size_t item_bytes)
{
    const size_t wider_capacity = count + count / 2 + 16;
    void *wider =
        count < SIZE_MAX / 4 / item_bytes ? realloc(items, wider_capacity * item_bytes) : NULL;
    if (!wider)
        return items;
    *capacity = wider_capacity;
    return wider;
}
