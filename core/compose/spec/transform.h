/* A spec's `transform`: which fields are read as rates. */
#pragma once

#include "core/compose/spec.h"

/* "none", "rate", or an object of field to one of those. */
bool transform_check(const json_t *json, GError **error);
/* A new set, which borrows its keys, of the snapshot's counters. A name can mislead, so it leaves out a field
 * whose values fall nearly as often as they rise. */
GHashTable *transform_find_counters(const Snapshot *snapshot);
bool transform_is_rate(const Spec *spec, GHashTable *counters, const char *field, bool is_target);
/* Sets the layout's `rates`, once its channels are final. */
bool transform_resolve(const Spec *spec, GHashTable *counters, Layout *layout, GError **error);
/* A new value that resolves to the same, whichever fields are counters. */
json_t *transform_describe(const Layout *layout);
