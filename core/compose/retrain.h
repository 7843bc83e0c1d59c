/* A spec's `retrain` key. */
#pragma once

#include "core/compose/spec.h"

/* On drift, and daily if there is new data. */
Retrain retrain_default(void);
bool retrain_parse(const json_t *json, Retrain *retrain, GError **error);
/* Only forecasts drift: for another task this drops the default `on_drift`, and refuses a stated one. `json`
 * may be NULL. */
bool retrain_suit_task(const json_t *json, SpecTask task, Retrain *retrain, GError **error);
json_t *retrain_to_json(const Retrain *retrain);

static inline bool retrain_is_automatic(const Retrain *retrain)
{
    return retrain->every || retrain->at_minute >= 0 || retrain->after_points || retrain->on_drift;
}
