/* A ridge or logistic regression on a table. Each column enters through its rank, a bend of that, and whether
 * it is missing, so that outliers and skew do no harm and a risk may rise at both ends. A regression also
 * gets the value itself, and landmarks.h lets columns interact. The members share the penalty at which their
 * held-out loss, taken together, is least. */
#pragma once

#include "core/models/outcome/tabular.h"

extern const TableMethod rank_ridge_method;
