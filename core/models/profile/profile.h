/* A level and a seasonal profile from weighted means of the values that are there. No gap is filled in. */
#pragma once

#include "core/models/model.h"

extern const ModelKind profile_kind;
