/* The table of kinds. `auto` is not in it: it is a choice among these. */
#pragma once

#include "core/models/model.h"

extern const ModelKind *const model_kinds[];
extern const size_t model_kind_count;

/* NULL if there is none. */
const ModelKind *kind_find(const char *name);
/* A new array for users: every kind, `auto` first, with its summary, what it reads, and its parameters. */
json_t *kinds_describe(void);
