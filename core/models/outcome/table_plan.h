/* How large the members' tables may be, within the budget. Private to this folder. */
#pragma once

#include "core/models/outcome/tabular.h"

typedef struct {
    size_t rows, columns; /* the most that are fitted */
    double seconds;       /* that are left for the method */
    FitCost cost;
} TablePlan;

TablePlan plan_tables(const ColumnSource *source, const TableMethod *method, const OutcomeShape *shape);
/* With the source's share of the time. */
OutcomeShape source_shape(const ColumnSource *source, OutcomeShape shape);
