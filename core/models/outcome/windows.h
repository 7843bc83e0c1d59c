/* The family `windows`: trees, and a linear model, on window summaries and attributes. */
#pragma once

#include "core/models/outcome/learner.h"

extern const Learner windows_learner, windows_linear_learner;
