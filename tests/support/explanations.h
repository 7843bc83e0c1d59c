/* Reading an explanation. What these return is borrowed. */
#pragma once

#include <jansson.h>

#include "tests/support/check.h"

/* Of the array under `key`. These two fail the test if there is no such element. */
json_t *nth(const json_t *object, const char *key, size_t position);
double number_at(const json_t *object, const char *key, size_t step);

const char *text_of(const json_t *object, const char *key);
double number_of(const json_t *object, const char *key);

/* For one series, and each member of its blend. */
void assert_parts_add_up(const json_t *entry);
