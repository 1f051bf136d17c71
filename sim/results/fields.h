/* Reads fields of results. A file may lack any of them, so each takes NULL and any type. */
#ifndef SIM_RESULTS_FIELDS_H
#define SIM_RESULTS_FIELDS_H

#include "sim/metrics.h"

#include <cjson/cJSON.h>
#include <math.h>

static inline const cJSON *field_of(const cJSON *object, const char *name)
{
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, name) : NULL;
}

/* The first item of an array or object, for a loop over `next`; NULL if there is none. */
static inline const cJSON *field_items(const cJSON *object, const char *name)
{
    const cJSON *value = field_of(object, name);
    return value ? value->child : NULL;
}

/* NAN unless it is a finite number. */
static inline double field_number(const cJSON *object, const char *name)
{
    const cJSON *value = field_of(object, name);
    return cJSON_IsNumber(value) && isfinite(value->valuedouble) ? value->valuedouble : NAN;
}

/* Empty unless it is a string. */
static inline const char *field_text(const cJSON *object, const char *name)
{
    const char *text = cJSON_GetStringValue(field_of(object, name));
    return text ? text : "";
}

static inline double field_metric(const cJSON *object, enum metric_id id)
{
    return field_number(object, metrics[id].name);
}

/* Whether a run reached its limit, by its summary. */
static inline bool summary_shows_full(const cJSON *summary)
{
    return field_metric(summary, METRIC_evicted_keys) > 0 ||
           field_metric(summary, METRIC_rejected_writes) > 0;
}

#endif
