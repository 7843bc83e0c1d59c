/* The kinds built on TSMixer. docs/networks.md describes them. */
#pragma once

#include "core/models/model.h"

extern const ModelKind tsmixer_kind, air_kind;
