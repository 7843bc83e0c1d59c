/* A kind's own parameters, between JSON and the values that the kind is given. */
#pragma once

#include "core/models/model.h"

/* Sets the values that the object `json` names. */
bool params_parse(const ModelKind *kind, const json_t *json, double *values, GError **error);
/* A new object of the values that are set. */
json_t *params_to_json(const ModelKind *kind, const double *values);
/* A new array that documents the kind's parameters. */
json_t *params_describe(const ModelKind *kind);
