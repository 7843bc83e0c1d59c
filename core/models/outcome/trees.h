/* Boosted trees on a table. The members grow in step, and all keep the number of rounds at which their
 * held-out loss, taken together, is least: a member that stopped on its own fold would flatter its score. */
#pragma once

#include "core/models/outcome/tabular.h"

extern const TableMethod tree_method;
