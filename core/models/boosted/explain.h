/* What each feature adds to a forecast of the trees. Private to this folder. */
#pragma once

#include "core/models/boosted/fit.h"

/* Sets model->shares from a sample of the task's rows. */
bool boosted_measure_shares(Boosted *model, const FitTask *task, GError **error);
bool boosted_explain(const void *model, const Explanation *explanation, GError **error);
