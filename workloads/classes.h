/* Key prefixes as classes, so that any run can be broken down by the kind of key. */
#ifndef WORKLOADS_CLASSES_H
#define WORKLOADS_CLASSES_H

#include "workloads/source.h"

/* source_open, and then, if spec->classes is set, each request's class_id and the source's
 * class_names come from the key names. With a list, a key belongs to the longest prefix that it
 * starts with; with "auto", to its own key_prefix. What is left over is the class "(other)". */
struct source *source_open_classed(const struct input_spec *spec, struct error *err);

/* The length of the part of a name that tells its kind: "user:" of "user:42:cart", "page" of
 * "page17". It is 0 for a name without one, such as a number or a hash. */
size_t key_prefix_length(struct key_name name);

enum { MAX_PREFIX_BYTES = 48 };

/* Safe to print: control bytes and invalid UTF-8 are spelled \xNN. */
struct prefix_text {
    char text[4 * MAX_PREFIX_BYTES + 1];
};

struct prefix_text key_prefix_text(struct key_name prefix);

#endif
