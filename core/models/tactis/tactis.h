/* The kind `tactis`: the joint distribution of any unobserved values of many series. */
#pragma once

#include "core/models/model.h"

extern const ModelKind tactis_kind;
