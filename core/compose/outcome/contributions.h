/* What each input adds to an outcome, over all the members of a blend. Private to core/compose. */
#pragma once

#include "core/compose/outcome/outcome.h"

/* A new object: `base`, the `top` largest `features`, what the `others` add together, and the `total` of
 * these. That is a regression's value, the log-odds of the second of two classes, or the logit of the `class`
 * that is likeliest by outputs[width], which are the case's. */
json_t *outcome_contributions(const Outcome *outcome, const Cases *cases, size_t position,
                              const double *outputs, size_t top, GError **error);
/* A new array of the inputs whose contributions vary most over a sample of these cases. */
json_t *outcome_importances(const Outcome *outcome, const Cases *cases, const Work *work, GError **error);
