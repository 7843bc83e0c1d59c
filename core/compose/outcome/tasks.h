/* A spec's `task`, and which of its keys go with each. */
#pragma once

#include "core/compose/spec.h"

/* Of the SpecTask values, NULL-terminated. */
extern const char *const task_names[];

/* For classify and regress: a kind that has a name and parameters, and no functions. */
const ModelKind *task_kind(SpecTask task);
/* For those two: a new array like that of kinds_describe. */
json_t *task_describe(SpecTask task);

/* These fail with ERROR_INVALID. */
bool task_check_key(SpecTask task, const char *key, GError **error);
bool task_check_label(const Spec *spec, GError **error);
