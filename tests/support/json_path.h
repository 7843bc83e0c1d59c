/* Reading JSON by a path. What these return is borrowed. */
#pragma once

#include <jansson.h>

#include "tests/support/check.h"

/* The value at a path of keys and indices such as "0.job.id". The test fails if it is not of that type. */
json_t *json_at(const json_t *json, const char *path);
int64_t integer_at(const json_t *json, const char *path);
const char *text_at(const json_t *json, const char *path);
