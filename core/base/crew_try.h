/* Tasks that can fail. */
#pragma once

#include "core/base/crew.h"
#include "core/base/error.h"

/* As crew_run. Fails with the error of the first task that did. */
bool crew_try(Crew *crew, size_t count, bool (*task)(void *context, size_t index, GError **error),
              void *context, GError **error);
