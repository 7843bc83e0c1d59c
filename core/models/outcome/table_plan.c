#include "core/models/outcome/table_plan.h"

#include "core/models/outcome/screen.h"
#include "core/models/outcome/table_loss.h"

#define MOST_BYTES 4e8
#define LEAST_ROWS 1000
#define LEAST_COLUMNS 24
/* A large task gives up columns down to this many before it gives up rows. */
#define ENOUGH_COLUMNS 100
#define MOST_COLUMNS 800
#define ROWS_PER_COLUMN 4

OutcomeShape source_shape(const ColumnSource *source, OutcomeShape shape)
{
    shape.seconds *= source->share;
    return shape;
}

TablePlan plan_tables(const ColumnSource *source, const TableMethod *method, const OutcomeShape *shape)
{
    OutcomeShape own = source_shape(source, *shape);
    double offered = (double)(source->most_columns(&own) + 2 * shape->attributes + 1);
    double folds = (double)shape->folds, cases = (double)shape->cases;
    double screening = folds * screen_seconds(shape->cases, (size_t)offered) / TABLE_CORES;
    FitCost cost = source->cost(&own);
    double left = fmax(shape->seconds - fmin(cost.seconds, own.seconds) - screening, 0);
    /* What a row costs for each column that is kept, and in the source's table. */
    double seconds = folds * (double)outcome_width(shape->classes) * method->cell_seconds / TABLE_CORES;
    double bytes = folds * (sizeof(float) + method->cell_bytes);
    double source_bytes = offered * sizeof(float) * (source->by_member ? 2 : 1);
    double room = fmax(MOST_BYTES - cases * source_bytes, MOST_BYTES / 2);
    double affordable = fmin(left / seconds / sqrt(method->most_effort), room / bytes) / cases;
    double columns =
        fmin(CLAMP(cases / ROWS_PER_COLUMN, LEAST_COLUMNS, MOST_COLUMNS), fmax(affordable, ENOUGH_COLUMNS));
    seconds *= fmin(columns, offered);
    bytes = bytes * fmin(columns, offered) + source_bytes;
    double rows = fmin(fmax(fmin(left / seconds, MOST_BYTES / bytes), LEAST_ROWS), cases);
    cost.bytes += rows * bytes;
    cost.seconds += screening + CLAMP(left, rows * seconds, rows * seconds * method->most_effort);
    return (TablePlan){(size_t)rows, (size_t)columns, left, cost};
}

FitCost tabular_cost(const ColumnSource *source, const TableMethod *method, const OutcomeShape *shape)
{
    return plan_tables(source, method, shape).cost;
}
