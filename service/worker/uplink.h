/* A worker's calls to its daemon. An uplink is for one thread at a time. */
#pragma once

#include <jansson.h>

#include "service/caller.h"

typedef struct Uplink Uplink;

/* All is borrowed for the uplink's life. `url` has no slash at its end. */
Uplink *uplink_new(const char *url, const char *token, const char *authority, const atomic_bool *stopping);
void uplink_free(Uplink *uplink);

/* These fail with ERROR_CONFLICT for a 409, with ERROR_UNAVAILABLE where trying again may help, and otherwise
 * with ERROR_INVALID. The body may be NULL, and the path is a format. */

GBytes *uplink_bytes(Uplink *uplink, const char *method, GBytes *body, GError **error, const char *path, ...)
    G_GNUC_PRINTF(5, 6);
/* A POST that is over within seconds. Takes the reference to `body`. */
json_t *uplink_json(Uplink *uplink, json_t *body, GError **error, const char *path, ...) G_GNUC_PRINTF(4, 5);
