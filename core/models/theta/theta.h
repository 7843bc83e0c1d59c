/* The Theta method, fitted to each series by itself: docs/kinds/theta.md. */
#pragma once

#include "core/models/local/local.h"

enum { THETA_THETA, THETA_DYNAMIC, THETA_SEASON };

extern const LocalMethod theta_method;
extern const ModelKind theta_kind;
