/* Making each member's table, and fitting the members to them. */
#include <string.h>

#include "core/base/crew_try.h"
#include "core/base/integers.h"
#include "core/base/memory.h"
#include "core/base/random.h"
#include "core/models/outcome/params.h"
#include "core/models/outcome/screen.h"
#include "core/models/outcome/stand_ins.h"
#include "core/models/outcome/table_plan.h"

#define CHUNK_CASES 128
#define TABLES_DONE 0.3

typedef struct {
    const OutcomeTask *task;
    Tabular *model;
    TablePlan plan;
    /* The task's cases in a seeded order, of which the first plan.rows are fitted. */
    size_t *order;
    Cases cases;
    uint8_t *folds;
    float *of_source; /* [plan.rows][width] unless the source is by_member */
    FoldTables tables[OUTCOME_MOST_FOLDS];
} Making;

static void making_clear(Making *making)
{
    g_free(making->order);
    g_free(making->cases.cases);
    g_free(making->folds);
    g_free(making->of_source);
    for (size_t m = 0; m < OUTCOME_MOST_FOLDS; m++) {
        examples_clear(&making->tables[m].fitted);
        examples_clear(&making->tables[m].held_out);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Making, making_clear)

static bool shuffle_cases(Making *making, GError **error)
{
    const OutcomeTask *task = making->task;
    size_t count = task->cases->count;
    making->cases = *task->cases;
    making->cases.cases = TRY_NEW(Case, count, error);
    making->order = TRY_NEW(size_t, count, error);
    making->folds = TRY_NEW(uint8_t, count, error);
    if (!making->cases.cases || !making->order || !making->folds)
        return false;
    Random random = random_stream(task->seed, 0);
    for (size_t k = 0; k < count; k++) {
        size_t other = random_below(&random, k + 1);
        making->order[k] = making->order[other];
        making->order[other] = k;
    }
    for (size_t k = 0; k < count; k++) {
        making->cases.cases[k] = task->cases->cases[making->order[k]];
        making->folds[k] = task->folds[making->order[k]];
    }
    return true;
}

typedef struct {
    const Making *making;
    size_t member;
    float *out;
} Filling;

static bool fill_chunk(void *context, size_t chunk, GError **error)
{
    const Filling *filling = context;
    const Making *making = filling->making;
    const Tabular *model = making->model;
    size_t first = chunk * CHUNK_CASES;
    Cases cases = making->cases;
    cases.cases += first;
    cases.count = MIN(CHUNK_CASES, making->plan.rows - first);
    return work_signal(&making->task->work) != WORK_GO_ON ||
           model->source->fill(model->state,
                               &(ColumnRequest){&cases, filling->member, making->folds + first, NULL},
                               filling->out + first * model->source->width(model->state), error);
}

static bool fill_source(const Making *making, size_t member, float **out, GError **error)
{
    size_t rows = making->plan.rows;
    *out = TRY_NEW(float, rows * making->model->source->width(making->model->state), error);
    return *out && crew_try(making->task->work.crew, ceil_divide(rows, CHUNK_CASES), fill_chunk,
                            &(Filling){making, member, *out}, error);
}

/* The rows that one member is fitted to. */
typedef struct {
    size_t count;
    AttributeRow *attributes;
    float *labels;
    const float **of_source, **of_attributes;
    float *attribute_table;
} Lesson;

static void lesson_clear(Lesson *lesson)
{
    g_free(lesson->attributes);
    g_free(lesson->labels);
    g_free(lesson->of_source);
    g_free(lesson->of_attributes);
    g_free(lesson->attribute_table);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lesson, lesson_clear)

static bool lesson_gather(Lesson *lesson, const Making *making, size_t member, const float *of_source,
                          GError **error)
{
    const Tabular *model = making->model;
    size_t rows = making->plan.rows, width = model->source->width(model->state);
    *lesson = (Lesson){0,
                       TRY_NEW(AttributeRow, rows, error),
                       TRY_NEW(float, rows, error),
                       TRY_NEW(const float *, rows, error),
                       TRY_NEW(const float *, rows, error),
                       NULL};
    if (!lesson->attributes || !lesson->labels || !lesson->of_source || !lesson->of_attributes)
        return false;
    for (size_t k = 0; k < rows; k++)
        if (making->folds[k] != member) {
            lesson->attributes[lesson->count] = making->cases.cases[k].attributes;
            lesson->labels[lesson->count] = (float)making->task->labels[making->order[k]];
            lesson->of_source[lesson->count++] = of_source + k * width;
        }
    AttributeColumns *attributes = &model->columns[member].attributes;
    lesson->attribute_table = attribute_columns_learn(attributes, lesson->attributes, lesson->labels,
                                                      lesson->count, model->outputs, error);
    for (size_t k = 0; lesson->attribute_table && k < lesson->count; k++)
        lesson->of_attributes[k] = lesson->attribute_table + k * attributes->width;
    return lesson->attribute_table != NULL;
}

/* Attributes are few and chosen by a person, so they come first, for half of the room if the source can fill
 * the rest. */
static bool choose_columns(const Making *making, const Lesson *lesson, MemberColumns *columns, GError **error)
{
    const Tabular *model = making->model;
    size_t most = making->plan.columns, width = model->source->width(model->state), from_attributes;
    ScreenTable source = {lesson->of_source, lesson->labels,      lesson->count, width,
                          model->outputs,    model->method->alike};
    ScreenTable attributes = {lesson->of_attributes,     lesson->labels, lesson->count,
                              columns->attributes.width, model->outputs, model->method->alike};
    g_autofree uint32_t *picks = g_new(uint32_t, most);
    columns->picks = g_new(uint32_t, most);
    if (!screen_columns(&attributes, most - MIN(width, most / 2), picks, &from_attributes, error) ||
        !screen_columns(&source, most - from_attributes, columns->picks, &columns->from_source, error))
        return false;
    memcpy(columns->picks + columns->from_source, picks, from_attributes * sizeof *picks);
    columns->count = columns->from_source + from_attributes;
    return true;
}

static bool examples_start(Examples *examples, size_t count, size_t width, GError **error)
{
    *examples =
        (Examples){count, width, TRY_NEW(float, count *width, error), TRY_NEW(float, count, error), NULL};
    return examples->features && examples->targets;
}

static void fill_fitted(const Lesson *lesson, MemberColumns *columns, Examples *fitted)
{
    columns->stand_ins = g_new(float, columns->count + 1);
    for (size_t c = 0; c < columns->count; c++)
        columns->stand_ins[c] = NAN;
    memcpy(fitted->targets, lesson->labels, lesson->count * sizeof(float));
    for (size_t k = 0; k < lesson->count; k++)
        tabular_pick(columns, lesson->of_source[k], lesson->of_attributes[k],
                     fitted->features + k * columns->count);
    stand_ins_learn(fitted, columns->stand_ins);
}

static bool make_tables(void *context, size_t member, GError **error)
{
    Making *making = context;
    const Tabular *model = making->model;
    MemberColumns *columns = &model->columns[member];
    Examples *fitted = &making->tables[member].fitted, *held_out = &making->tables[member].held_out;
    g_autofree float *own = NULL;
    if (!making->of_source && !fill_source(making, member, &own, error))
        return false;
    if (work_signal(&making->task->work) != WORK_GO_ON)
        return true;
    const float *of_source = own ? own : making->of_source;
    g_auto(Lesson) lesson = {0};
    if (!lesson_gather(&lesson, making, member, of_source, error) ||
        !choose_columns(making, &lesson, columns, error) ||
        !examples_start(fitted, lesson.count, columns->count, error) ||
        !examples_start(held_out, making->plan.rows - lesson.count, columns->count, error))
        return false;
    making->tables[member].from_source = columns->from_source;
    fill_fitted(&lesson, columns, fitted);
    g_autofree float *of_attributes = g_new(float, columns->attributes.width + 1);
    for (size_t k = 0, at = 0; k < making->plan.rows; k++)
        if (making->folds[k] == member) {
            attribute_columns_fill(&columns->attributes, making->cases.cases[k].attributes, of_attributes);
            tabular_pick(columns, of_source + k * model->source->width(model->state), of_attributes,
                         held_out->features + at * columns->count);
            held_out->targets[at++] = (float)making->task->labels[making->order[k]];
        }
    return true;
}

/* The cases of the fold that had no room in the tables are read now, if there is time. */
static bool score_fold(const Making *making, size_t member, float *held_out, GError **error)
{
    const Tabular *model = making->model;
    const Examples *table = &making->tables[member].held_out;
    size_t count = making->cases.count, outputs = model->outputs;
    g_autofree float *own = TRY_NEW(float, count *outputs, error);
    g_autofree Case *rest = TRY_NEW(Case, count - making->plan.rows, error);
    g_autofree uint8_t *folds = TRY_NEW(uint8_t, count - making->plan.rows, error);
    if (!own || !rest || !folds)
        return false;
    Cases cases = making->cases;
    cases.cases = rest;
    cases.count = 0;
    for (size_t k = making->plan.rows; k < count && work_signal(&making->task->work) == WORK_GO_ON; k++)
        if (making->folds[k] == member) {
            folds[cases.count] = (uint8_t)member;
            rest[cases.count++] = making->cases.cases[k];
        }
    model->method->predict(tabular_member(model, member), table->features, table->count, table->width, own);
    if (!tabular_run(model, &(ColumnRequest){&cases, member, folds, making->task->work.crew}, 1,
                     own + table->count * outputs, error))
        return false;
    for (size_t k = 0, at = 0; at < table->count + cases.count; k++)
        if (making->folds[k] == member)
            memcpy(held_out + making->order[k] * outputs, own + at++ * outputs, outputs * sizeof *own);
    return true;
}

static bool prepare(Making *making, GError **error)
{
    const OutcomeTask *task = making->task;
    Tabular *model = making->model;
    OutcomeTask own = *task;
    own.shape = source_shape(model->source, task->shape);
    own.work = work_part(&task->work, 0, TABLES_DONE);
    model->state = g_malloc0(model->source->state_size);
    return model->source->learn(&own, model->state, error) && shuffle_cases(making, error) &&
           tabular_allocate_members(model, task->shape.folds, error) &&
           (model->source->by_member || fill_source(making, 0, &making->of_source, error)) &&
           crew_try(task->work.crew, model->count, make_tables, making, error);
}

bool tabular_fit(const OutcomeTask *task, Tabular *model, float *held_out, GError **error)
{
    g_auto(Making) making = {task, model, .plan = plan_tables(model->source, model->method, &task->shape)};
    size_t outputs = model->outputs = outcome_width(task->shape.classes);
    model->rows = making.plan.rows;
    for (size_t k = 0; k < task->cases->count * outputs; k++)
        held_out[k] = NAN;
    if (!prepare(&making, error))
        return false;
    g_clear_pointer(&making.of_source, g_free);
    OutcomeTask own = *task;
    own.shape.seconds = making.plan.seconds;
    own.work = work_part(&task->work, TABLES_DONE, 1);
    if (work_signal(&task->work) != WORK_GO_ON) {
        Tabular empty = {model->source, model->method, .outputs = outputs};
        tabular_clear(model);
        *model = empty;
    } else if (!model->method->fit(&own, making.tables, model->members, error)) {
        return false;
    }
    for (size_t m = 0; m < model->count; m++)
        if (!score_fold(&making, m, held_out, error))
            return false;
    return work_signal(&task->work) != WORK_CANCELLED ||
           FAIL(error, ERROR_CANCELLED, "training was cancelled");
}
