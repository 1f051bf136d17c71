/* Reads that belong to the read just before them: GET after EXISTS, or TTL beside GET. */
#ifndef WORKLOADS_APPLICATION_SEQUELS_H
#define WORKLOADS_APPLICATION_SEQUELS_H

#include "core/command/table.h"
#include "workloads/application/model.h"

/* Equal for reads that do the same, whatever their arguments. */
static inline uintptr_t verb_of(const struct application *app, uint32_t shape)
{
    const struct shape *read = &app->shapes.at[shape];
    if (request_has_argv(&read->request) && !read->request.argv->command->plain)
        return (uintptr_t)read->request.argv->command;
    return read->outline_op == OP_PEEK && read->outline_flags & REQUEST_NO_TOUCH ? OP_COUNT
                                                                                 : read->outline_op;
}

/* Once the fills are known, finds the prefixes whose IS_SEQUEL marks are a habit and no chance. */
void sequels_settle(struct application *app);

#endif
