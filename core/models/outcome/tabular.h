/* Learners that see a case as one row of a table: the columns of a ColumnSource beside the attributes. Folds,
 * the choice among too many columns, large tasks and contributions are handled here; a TableMethod only fits
 * numbers to numbers. */
#pragma once

#include "core/models/boosted/booster.h"
#include "core/models/outcome/attribute_columns.h"
#include "core/models/outcome/column_source.h"

/* What one member sees. Values may be NaN, the targets are the labels, and there are no weights. `fitted` has
 * rows, but may have no column. */
typedef struct {
    Examples fitted, held_out;
    size_t from_source; /* the columns before those of the attributes */
} FoldTables;

typedef struct {
    size_t member_size;
    double alike;        /* as in ScreenTable */
    double cell_bytes;   /* its own memory for each row, column and member */
    double cell_seconds; /* CPU seconds for each row, column, member and output of its leanest sound fit */
    double most_effort;  /* how many times as long its most thorough fit takes */
    /* Fills the zeroed members[folds] from tables[folds], choosing their settings together. On a signal it
     * ends with what it has, which must be usable. */
    bool (*fit)(const OutcomeTask *task, const FoldTables *tables, void *members, GError **error);
    /* Fills out[count][outputs] from rows[count][width]. */
    void (*predict)(const void *member, const float *rows, size_t count, size_t width, float *out);
    /* Adds each column's part of one output to parts[width], and returns the rest. */
    double (*contribute)(const void *member, const float *row, size_t output, double *parts);
    void (*report)(const void *member, json_t *report);
    void (*transfer)(Archive *archive, void *member, size_t width, size_t outputs);
    void (*clear)(void *member);
} TableMethod;

/* The columns of one member: first some of the source's, then some of the attributes'. */
typedef struct {
    AttributeColumns attributes;
    size_t count, from_source;
    uint32_t *picks;  /* [count] positions among the source's columns, or the attributes' */
    float *stand_ins; /* [count] for a missing value; NaN where the method learnt what that means */
} MemberColumns;

typedef struct {
    const ColumnSource *source;
    const TableMethod *method;
    void *state;
    size_t outputs;
    size_t count;           /* of members; 0 if time ran out before there were any */
    size_t rows;            /* the cases that were fitted */
    MemberColumns *columns; /* [count] */
    void *members;          /* [count] */
} Tabular;

FitCost tabular_cost(const ColumnSource *source, const TableMethod *method, const OutcomeShape *shape);
/* These two take a model whose `source` and `method` are set. */
bool tabular_fit(const OutcomeTask *task, Tabular *model, float *held_out, GError **error);
void tabular_transfer(Archive *archive, Tabular *model, size_t fields, size_t outputs);
bool tabular_predict(const void *model, const Cases *cases, Crew *crew, float *outputs, GError **error);
bool tabular_contribute(const void *model, const Cases *cases, size_t position, size_t output,
                        json_t *features, double *base, GError **error);
json_t *tabular_report(const void *model);
void tabular_clear(void *model);

/* Shared by tabular.c and tabular_fit.c. */
static inline void *tabular_member(const Tabular *model, size_t member)
{
    return (char *)model->members + member * model->method->member_size;
}
bool tabular_allocate_members(Tabular *model, size_t count, GError **error);
/* Fills row[columns->count], with values that any method can take. */
void tabular_pick(const MemberColumns *columns, const float *of_source, const float *of_attributes,
                  float *row);
/* Fills outputs[cases][outputs] with the mean of `count` members, from that of the request on. */
bool tabular_run(const Tabular *model, const ColumnRequest *request, size_t count, float *outputs,
                 GError **error);

/* Defines `const Learner learner`. */
#define TABULAR_LEARNER(learner, title, its_source, its_method) \
    static Tabular *learner##_bind(Tabular *model) \
    { \
        if (!model->source) \
            *model = (Tabular){.source = &(its_source), .method = &(its_method)}; \
        return model; \
    } \
    static FitCost learner##_cost(const OutcomeShape *shape) \
    { \
        return tabular_cost(&(its_source), &(its_method), shape); \
    } \
    static bool learner##_fit(const OutcomeTask *task, void *model, float *held_out, GError **error) \
    { \
        return tabular_fit(task, learner##_bind(model), held_out, error); \
    } \
    static void learner##_transfer(Archive *archive, void *model, size_t fields, size_t width) \
    { \
        tabular_transfer(archive, learner##_bind(model), fields, width); \
    } \
    const Learner learner = {.name = (title), \
                             .model_size = sizeof(Tabular), \
                             .cost = learner##_cost, \
                             .fit = learner##_fit, \
                             .predict = tabular_predict, \
                             .contribute = tabular_contribute, \
                             .report = tabular_report, \
                             .transfer = learner##_transfer, \
                             .clear = tabular_clear}
