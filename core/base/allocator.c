#include "core/base/allocator.h"

#include "core/base/hints.h"
#include "core/base/pages.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { MAPPED_FROM = 1 << 19, LEAST_SLAB_BYTES = 1 << 14 };

/* AddressSanitizer can watch only blocks that have an allocation to themselves. */
#ifdef __SANITIZE_ADDRESS__
enum { LARGEST_SMALL = 0 };
#else
enum { LARGEST_SMALL = 2048 };
#endif

struct block {
    _Alignas(CACHE_LINE_BYTES) struct block *next;
    struct block **link;
    size_t bytes; /* this header included */
};

static bool is_mapped(size_t bytes)
{
    return bytes >= MAPPED_FROM;
}

_Noreturn void allocator_give_up(struct allocator *allocator)
{
    longjmp(allocator->budget->on_failure, 1);
}

static size_t block_bytes(struct allocator *allocator, size_t count, size_t item_bytes,
                          size_t replaced_bytes)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, item_bytes, &bytes) || bytes > SIZE_MAX / 2)
        allocator_give_up(allocator);
    bytes += sizeof(struct block);
    if (is_mapped(bytes)) {
        /* A tail of small pages saves memory, but would stay small in a block that grows on. */
        const bool huge_tail = replaced_bytes || bytes % HUGE_PAGE_BYTES >= MAPPED_FROM;
        const size_t step = huge_tail ? HUGE_PAGE_BYTES : PAGE_BYTES;
        bytes = (bytes + step - 1) / step * step;
    }
    const struct memory_budget *budget = allocator->budget;
    if (budget->limit_bytes && budget->used_bytes - replaced_bytes + bytes > budget->limit_bytes)
        allocator_give_up(allocator);
    return bytes;
}

static void *adopt(struct allocator *allocator, struct block *block, size_t bytes)
{
    *block = (struct block){allocator->blocks, &allocator->blocks, bytes};
    if (block->next)
        block->next->link = &block->next;
    allocator->blocks = block;
    allocator->budget->used_bytes += bytes;
    return block + 1;
}

static void disown(struct allocator *allocator, const struct block *block)
{
    *block->link = block->next;
    if (block->next)
        block->next->link = block->link;
    allocator->budget->used_bytes -= block->bytes;
}

void *allocate(struct allocator *allocator, size_t count, size_t item_bytes)
{
    const size_t bytes = block_bytes(allocator, count, item_bytes, 0);
    void *block = NULL;
    if (is_mapped(bytes))
        block = pages_take(bytes);
    else if (posix_memalign(&block, CACHE_LINE_BYTES, bytes) == 0)
        memset(block, 0, bytes);
    if (!block)
        allocator_give_up(allocator);
    return adopt(allocator, block, bytes);
}

void *allocate_more(struct allocator *allocator, void *old, size_t count, size_t item_bytes)
{
    if (!old)
        return allocate(allocator, count, item_bytes);
    struct block *block = (struct block *)old - 1;
    if (is_mapped(block->bytes)) {
        const size_t bytes = block_bytes(allocator, count, item_bytes, block->bytes);
        if (bytes == block->bytes)
            return old;
        struct block *moved = pages_grow(block, block->bytes, bytes);
        if (!moved)
            allocator_give_up(allocator);
        disown(allocator, moved);
        return adopt(allocator, moved, bytes);
    }
    void *memory = allocate(allocator, count, item_bytes);
    memcpy(memory, old, block->bytes - sizeof *block);
    release(allocator, old);
    return memory;
}

void release(struct allocator *allocator, void *memory)
{
    if (!memory)
        return;
    struct block *block = (struct block *)memory - 1;
    disown(allocator, block);
    if (is_mapped(block->bytes))
        pages_give_back(block, block->bytes);
    else
        free(block);
}

void release_all(struct allocator *allocator)
{
    for (struct block *block = allocator->blocks, *next; block; block = next) {
        next = block->next;
        release(allocator, block + 1);
    }
    *allocator = (struct allocator){.budget = allocator->budget};
}

void release_front(void *memory, size_t bytes)
{
    /* The first huge page holds the header. */
    if (bytes > HUGE_PAGE_BYTES)
        pages_forget((char *)((struct block *)memory - 1) + HUGE_PAGE_BYTES,
                     (bytes - HUGE_PAGE_BYTES) / PAGE_BYTES * PAGE_BYTES);
}

/* Steps of 8 bytes up to 128, and of an eighth of the size from there. */
static size_t small_class(size_t *bytes)
{
    const size_t doublings = (size_t)(31 - __builtin_clz((uint32_t)(*bytes - 1) | 64)) - 6;
    const size_t steps = (*bytes - 1) >> (doublings + 3);
    *bytes = (steps + 1) << (doublings + 3);
    return 8 * doublings + steps;
}

void *allocate_small(struct allocator *allocator, size_t bytes)
{
    if (!bytes || bytes > LARGEST_SMALL)
        return bytes ? allocate(allocator, bytes, 1) : NULL;
    void **spare = &allocator->spare[small_class(&bytes)], *memory = *spare;
    if (memory) {
        *spare = *(void **)memory;
        return memset(memory, 0, bytes);
    }
    if (allocator->slab_left_bytes < bytes) {
        const size_t slab_bytes = allocator->budget->used_bytes / 16 + LEAST_SLAB_BYTES;
        allocator->slab = allocate(allocator, slab_bytes, 1);
        allocator->slab_left_bytes = slab_bytes;
    }
    allocator->slab_left_bytes -= bytes;
    allocator->slab += bytes;
    return allocator->slab - bytes;
}

void release_small(struct allocator *allocator, void *memory, size_t bytes)
{
    if (!memory || bytes > LARGEST_SMALL) {
        release(allocator, memory);
        return;
    }
    void **spare = &allocator->spare[small_class(&bytes)];
    *(void **)memory = *spare;
    *spare = memory;
}

void *resize_small(struct allocator *allocator, void *old, size_t old_bytes, size_t bytes)
{
    if (old_bytes > LARGEST_SMALL && is_mapped(old_bytes) && bytes >= old_bytes)
        return allocate_more(allocator, old, bytes, 1);
    void *memory = allocate_small(allocator, bytes);
    if (memory && old)
        memcpy(memory, old, old_bytes < bytes ? old_bytes : bytes);
    release_small(allocator, old, old_bytes);
    return memory;
}
