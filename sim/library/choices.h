/* What a caller has set, by name and as text. */
#ifndef SIM_LIBRARY_CHOICES_H
#define SIM_LIBRARY_CHOICES_H

#include "sim/engine/event.h"
#include "sim/run/config.h"

/* Starts zeroed. */
struct choices {
    struct choice *items; /* in the order given */
    size_t count;
};

/* Refuses an unknown name or a bad value, and is then unchanged. */
bool choices_add(struct choices *choices, const char *name, const char *value, struct error *err);
void choices_clear(struct choices *choices);

/* Lays the choices over the defaults and a workload's own settings and events. The config points
 * into the choices. The caller clears `events` whatever this returns. */
bool choices_apply(const struct choices *choices, struct config *config, struct event_list *events,
                   struct error *err);

#endif
