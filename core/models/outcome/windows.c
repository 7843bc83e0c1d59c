#include "core/models/outcome/windows.h"

#include "core/features/summaries.h"
#include "core/models/outcome/field_choice.h"
#include "core/models/outcome/rank_ridge.h"
#include "core/models/outcome/table_loss.h"
#include "core/models/outcome/trees.h"

/* Wide data gives up its shorter windows first, and then its rarest fields. */
#define MOST_COLUMNS 8192
#define POINT_SECONDS 1.5e-7
#define COLUMN_SECONDS 1e-8

typedef struct {
    Summaries summaries;
    FieldChoice choice;
} WindowColumns;

static size_t most_columns(const OutcomeShape *shape)
{
    return MIN(shape->fields * SUMMARY_MOST_COLUMNS, MOST_COLUMNS);
}

static FitCost cost(const OutcomeShape *shape)
{
    double cells = (double)shape->cases * (double)most_columns(shape);
    return (FitCost){0, ((double)shape->points * POINT_SECONDS + cells * COLUMN_SECONDS) / TABLE_CORES};
}

static bool learn(const OutcomeTask *task, void *state, GError **error)
{
    WindowColumns *columns = state;
    Summaries *summaries = &columns->summaries;
    *summaries = summaries_choose(task->cases);
    while (summaries->window_count > 1 &&
           task->cases->field_count * summaries_width(summaries) > MOST_COLUMNS)
        summaries->window_count--;
    return field_choice_make(&columns->choice, task->cases, MOST_COLUMNS / summaries_width(summaries), error);
}

static size_t width(const void *state)
{
    const WindowColumns *columns = state;
    return columns->choice.count * summaries_width(&columns->summaries);
}

static bool fill(const void *state, const ColumnRequest *request, float *out, GError **error)
{
    const WindowColumns *columns = state;
    double own[SUMMARY_MOST_COLUMNS];
    for (const Case *one = request->cases->cases; one < request->cases->cases + request->cases->count; one++)
        for (size_t f = 0; f < columns->choice.count; f++) {
            if (!summaries_compute(&columns->summaries, &one->charts[columns->choice.fields[f]], one->end,
                                   own, error))
                return false;
            for (size_t c = 0; c < summaries_width(&columns->summaries); c++)
                *out++ = (float)own[c];
        }
    return true;
}

static char *describe(const void *state, const Cases *cases, size_t column)
{
    const WindowColumns *columns = state;
    size_t each = summaries_width(&columns->summaries);
    return summaries_describe(&columns->summaries, cases->fields[columns->choice.fields[column / each]],
                              column % each);
}

static void report(const void *state, json_t *object)
{
    const WindowColumns *columns = state;
    json_object_set_new(object, "fields_read", json_integer((json_int_t)columns->choice.count));
}

static void transfer(Archive *archive, void *state, size_t fields, size_t members)
{
    (void)members;
    WindowColumns *columns = state;
    summaries_transfer(archive, &columns->summaries);
    field_choice_transfer(archive, &columns->choice, fields);
}

static void clear(void *state)
{
    g_free(((WindowColumns *)state)->choice.fields);
}

static const ColumnSource window_source = {.state_size = sizeof(WindowColumns),
                                           .share = 0.1,
                                           .most_columns = most_columns,
                                           .cost = cost,
                                           .learn = learn,
                                           .width = width,
                                           .fill = fill,
                                           .describe = describe,
                                           .report = report,
                                           .transfer = transfer,
                                           .clear = clear};

TABULAR_LEARNER(windows_learner, "windows", window_source, tree_method);
TABULAR_LEARNER(windows_linear_learner, "windows_linear", window_source, rank_ridge_method);
