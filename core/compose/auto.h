/* The default kind: fits the kinds that suit the data, and keeps the one that backtests best. */
#pragma once

#include "core/models/model.h"

extern const ModelKind auto_kind;
