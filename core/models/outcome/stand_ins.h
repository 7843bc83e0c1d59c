/* Where a column is hardly ever missing, nothing can be learnt of what that means, and a tree would take a
 * missing value for an extreme one. The column's median stands in for it instead. */
#pragma once

#include "core/models/boosted/booster.h"

/* Sets stand_ins[width] for such columns and fills their gaps. It leaves the others as they are. */
void stand_ins_learn(Examples *table, float *stand_ins);
