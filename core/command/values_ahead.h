/* Carries the node's lookahead on from keys into their collections. A command would otherwise wait
 * for memory at its value, its index and its member, one after another. */
#ifndef CORE_COMMAND_VALUES_AHEAD_H
#define CORE_COMMAND_VALUES_AHEAD_H

#include "core/node/node.h"

/* After lookahead_advance, with the same requests. It changes nothing. */
void values_fetch_ahead(const struct node *node, const struct request *requests);

#endif
