/* The default kind: a blend of the kinds that suit the data, weighted by how they backtest. */
#pragma once

#include "core/models/model.h"

extern const ModelKind auto_kind;
