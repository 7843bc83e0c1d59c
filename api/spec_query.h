/* A spec that is given as query parameters, for a table that no dataset holds. */
#pragma once

#include "api/server/request.h"
#include "core/compose/spec.h"

/* It hurries unless `budget_seconds` is given, and `as_of` stands in for a missing `train_until`. */
Spec *spec_query_read(Request *request, const Snapshot *table, GError **error);
