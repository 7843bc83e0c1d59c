/* A JSON object that holds several tables, such as {"points": [...], "documents": [...]}. It is only split
 * here, so that each table is read from its own bytes, exactly as if it had been posted alone. */
#pragma once

#include "core/base/error.h"

/* Sets parts[k] to new bytes for the key keys[k] (NULL-terminated): the text of its array or object, or the
 * content of its string. A key that is absent or null leaves its part alone. A body that is a table itself
 * becomes parts[0]. The body may be gzipped, and `max_size` then limits its text. The parts are UTF-8, as the
 * body is if `charset` is NULL. The caller releases the parts, also after a failure. */
bool envelope_split(GBytes *body, size_t max_size, const char *charset, const char *const *keys,
                    GBytes **parts, GError **error);
