/* Checked reading of JSON values. Each fails with ERROR_INVALID and a message that names `key`. */
#pragma once

#include <jansson.h>

#include "core/base/error.h"
#include "core/series/timeline.h"

bool value_boolean(const json_t *json, const char *key, bool *value, GError **error);
/* From `low` to `high`, inclusive. */
bool value_number(const json_t *json, const char *key, double low, double high, double *value,
                  GError **error);
bool value_whole(const json_t *json, const char *key, double low, double high, double *value, GError **error);
/* The position in `choices`, which is NULL-terminated. */
bool value_choice(const json_t *json, const char *key, const char *const *choices, size_t *position,
                  GError **error);

/* A new JSON number, which is an integer if the value is whole. */
json_t *value_to_json(double value);
json_t *time_to_json(const Timeline *timeline, int64_t time);
json_t *strings_to_json(const char *const *strings, size_t count);
