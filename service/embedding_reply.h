/* What an embedding server answers, with the results and errors of embedding_client_call. `reply` is NULL if
 * it was not JSON. */
#pragma once

#include <jansson.h>

#include "core/base/error.h"

bool embedding_reply_read(const json_t *reply, size_t count, float **vectors, size_t *width, GError **error);
/* For any status but 200. `key` may be NULL. */
bool embedding_reply_fail(long status, const json_t *reply, const char *key, GError **error);
