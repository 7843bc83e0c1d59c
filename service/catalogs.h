/* What a model is shown of its dataset. Blocks. */
#pragma once

#include "core/compose/spec.h"
#include "storage/store.h"

/* The attributes of `items` (NULL-terminated), or of all if that is NULL, and no series. */
Snapshot *service_read_attributes(Store *store, const char *dataset, const char *const *items,
                                  GError **error);

/* The series of the items that `where` admits by these attributes, and of the item "". Only those are copied.
 * A `where` without terms admits all, and needs no attributes. */
Catalog *service_admitted_catalog(Store *store, const char *dataset, const Where *where,
                                  const Snapshot *attributes, GError **error);

/* The series that the spec's `where` leaves. A value that no item has is an error in a spec that is new,
 * where it is most likely mistyped, but must not stop the retraining of a stored one. */
Catalog *service_spec_catalog(Store *store, const Spec *spec, bool is_new, GError **error);
