/* Finds the version that a request asks for, or says why there is none. These block, and give a reference.
 * The caller holds no lock. */
#pragma once

#include "service/state.h"

/* `number` may be VERSION_ACTIVE; the errors are those of service_forecast. */
Loaded *service_load_version(Service *service, const char *model, int64_t number, GError **error);
/* The same, but it refuses a version that does not forecast. */
Loaded *service_find_version(Service *service, const char *model, int64_t number, GError **error);
