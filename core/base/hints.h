/* Hints to the compiler, for the path of a request. None changes a result. */
#ifndef CORE_BASE_HINTS_H
#define CORE_BASE_HINTS_H

#include <stdint.h>

#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))
#define RARELY(condition) __builtin_expect(!!(condition), 0)

/* A table or queue of fewer keys stays in the processor's cache anyway. */
enum { CACHED_BELOW = 1 << 17 };
enum { CACHE_LINE_BYTES = 64 };

/* The empty statement is a side effect. Without one, gcc drops any call that only prefetches. */
static ALWAYS_INLINE void prefetch(const void *address)
{
    __builtin_prefetch(address);
    __asm__ volatile("");
}

/* Stops the compiler from joining the loads and stores on either side. */
static ALWAYS_INLINE void keep_apart(void)
{
    __asm__ volatile("" ::: "memory");
}

/* `a == b ? chosen : other`, where the outcome cannot be predicted. For x86, compilers turn the
 * plain form into a branch, and a wrong guess costs more than a whole lookup. */
static ALWAYS_INLINE uint64_t pick_if_equal(uint64_t a, uint64_t b, uint64_t chosen, uint64_t other)
{
#ifdef __x86_64__
    __asm__("cmpq %2, %1\n\tcmoveq %3, %0" : "+r"(other) : "r"(a), "rme"(b), "r"(chosen) : "cc");
    return other;
#else
    return other ^ ((chosen ^ other) & -(uint64_t)(a == b));
#endif
}

static ALWAYS_INLINE const void *pick_address(uint64_t condition, const void *chosen,
                                              const void *other)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return (void *)(uintptr_t)pick_if_equal(condition, 0, (uintptr_t)other, (uintptr_t)chosen);
}

#endif
