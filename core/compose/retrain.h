/* A spec's `retrain` key. */
#pragma once

#include "core/compose/spec.h"

/* Daily, if there is new data. */
Retrain retrain_default(void);
bool retrain_parse(const json_t *json, Retrain *retrain, GError **error);
json_t *retrain_to_json(const Retrain *retrain);
