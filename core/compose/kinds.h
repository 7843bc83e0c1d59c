/* The table of kinds. */
#pragma once

#include "core/models/model.h"

extern const ModelKind *const model_kinds[];
extern const size_t model_kind_count;

/* NULL if there is none. */
const ModelKind *kind_find(const char *name);
/* A new string for errors: the names of the kinds that impute and take irregular times. */
char *kinds_that_infer(void);
/* Saves a model under its kind's name, or loads one. Loading fails on a model of the kind `holder`, if that
 * is not NULL: bytes that nest a kind in itself would use up the stack. */
void kind_transfer_model(Archive *archive, Fitted *model, const ModelKind *holder);
/* A new array for users: every kind, `auto` first, with its summary, what it reads, and its parameters. */
json_t *kinds_describe(void);
