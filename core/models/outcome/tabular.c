/* Using and storing a fitted table model. */
#include "core/models/outcome/tabular.h"

#include <string.h>

#include "core/base/crew_try.h"
#include "core/base/integers.h"
#include "core/base/memory.h"
#include "core/models/outcome/params.h"

#define CHUNK_CASES 128
/* Sums and differences of such values stay finite. */
#define LARGEST_VALUE 1e30F

void tabular_pick(const MemberColumns *columns, const float *of_source, const float *of_attributes,
                  float *row)
{
    for (size_t c = 0; c < columns->count; c++) {
        float value = (c < columns->from_source ? of_source : of_attributes)[columns->picks[c]];
        row[c] = isnan(value) ? columns->stand_ins[c] : CLAMP(value, -LARGEST_VALUE, LARGEST_VALUE);
    }
}

/* The rows of some cases, for one member after another. */
typedef struct {
    const Tabular *model;
    ColumnRequest request;
    float *of_source; /* [cases][the source's width] */
    float *rows;      /* [cases][the member's columns] */
} Reading;

static void reading_clear(Reading *reading)
{
    g_free(reading->of_source);
    g_free(reading->rows);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reading, reading_clear)

static bool read_member(Reading *reading, size_t member, GError **error)
{
    const Tabular *model = reading->model;
    const MemberColumns *columns = &model->columns[member];
    const Cases *cases = reading->request.cases;
    size_t width = model->source->width(model->state);
    if (!reading->of_source || model->source->by_member) {
        reading->request.member = model->source->by_member ? member : 0;
        g_free(reading->of_source);
        reading->of_source = TRY_NEW(float, cases->count *width, error);
        if (!reading->of_source ||
            !model->source->fill(model->state, &reading->request, reading->of_source, error))
            return false;
    }
    g_free(reading->rows);
    reading->rows = TRY_NEW(float, cases->count * columns->count, error);
    g_autofree float *of_attributes = TRY_NEW(float, columns->attributes.width, error);
    if (!reading->rows || !of_attributes)
        return false;
    for (size_t k = 0; k < cases->count; k++) {
        attribute_columns_fill(&columns->attributes, cases->cases[k].attributes, of_attributes);
        tabular_pick(columns, reading->of_source + k * width, of_attributes,
                     reading->rows + k * columns->count);
    }
    return true;
}

typedef struct {
    const Tabular *model;
    const ColumnRequest *request;
    size_t members;
    float *outputs;
} Scoring;

static bool score_chunk(void *context, size_t chunk, GError **error)
{
    const Scoring *scoring = context;
    const Tabular *model = scoring->model;
    const ColumnRequest *request = scoring->request;
    size_t first = chunk * CHUNK_CASES;
    Cases cases = *request->cases;
    cases.cases += first;
    cases.count = MIN(CHUNK_CASES, cases.count - first);
    g_auto(Reading)
        reading = {model, .request = {&cases, .folds = request->folds ? request->folds + first : NULL}};
    g_autofree float *own = g_new(float, cases.count * model->outputs);
    for (size_t m = request->member; m < request->member + scoring->members; m++) {
        if (!read_member(&reading, m, error))
            return false;
        model->method->predict(tabular_member(model, m), reading.rows, cases.count, model->columns[m].count,
                               own);
        for (size_t k = 0; k < cases.count * model->outputs; k++)
            scoring->outputs[first * model->outputs + k] += own[k] / (float)scoring->members;
    }
    return true;
}

bool tabular_run(const Tabular *model, const ColumnRequest *request, size_t count, float *outputs,
                 GError **error)
{
    memset(outputs, 0, request->cases->count * model->outputs * sizeof *outputs);
    return crew_try(request->crew, ceil_divide(request->cases->count, CHUNK_CASES), score_chunk,
                    &(Scoring){model, request, count, outputs}, error);
}

bool tabular_predict(const void *model, const Cases *cases, Crew *crew, float *outputs, GError **error)
{
    return tabular_run(model, &(ColumnRequest){cases, .crew = crew}, ((const Tabular *)model)->count, outputs,
                       error);
}

/* Takes `value`. Members, and the columns of one attribute, add to the entry of their name. */
static void add_part(json_t *entries, const char *name, json_t *value, double part)
{
    json_t *entry = json_object_get(entries, name);
    if (!entry) {
        entry = json_pack("{ss sO? sf}", "name", name, "value", value, "contribution", 0.0);
        json_object_set_new(entries, name, entry);
    }
    json_decref(value);
    json_t *sum = json_object_get(entry, "contribution");
    json_real_set(sum, json_real_value(sum) + part);
}

static void add_parts(const Reading *reading, const MemberColumns *columns, const double *parts,
                      json_t *entries)
{
    const Tabular *model = reading->model;
    const Cases *cases = reading->request.cases;
    for (size_t c = 0; c < columns->from_source; c++) {
        g_autofree char *name = model->source->describe(model->state, cases, columns->picks[c]);
        add_part(entries, name, json_real(reading->of_source[columns->picks[c]]),
                 parts[c] / (double)model->count);
    }
    for (size_t c = columns->from_source; c < columns->count; c++) {
        const char *name = attribute_columns_name(&columns->attributes, columns->picks[c]);
        const Attribute *own = attribute_find(cases->cases->attributes, name);
        json_t *value = NULL;
        if (own)
            value = own->category ? json_string(own->category) : json_real(own->number);
        add_part(entries, name, value, parts[c] / (double)model->count);
    }
}

bool tabular_contribute(const void *state, const Cases *cases, size_t position, size_t output,
                        json_t *features, double *base, GError **error)
{
    const Tabular *model = state;
    Cases one = *cases;
    one.cases += position;
    one.count = 1;
    g_auto(Reading) reading = {model, .request = {.cases = &one}};
    json_auto_t *entries = json_object();
    *base = 0;
    for (size_t m = 0; m < model->count; m++) {
        g_autofree double *parts = TRY_NEW(double, model->columns[m].count, error);
        if (!parts || !read_member(&reading, m, error))
            return false;
        *base += model->method->contribute(tabular_member(model, m), reading.rows, output, parts) /
                 (double)model->count;
        add_parts(&reading, &model->columns[m], parts, entries);
    }
    for (void *at = json_object_iter(entries); at; at = json_object_iter_next(entries, at))
        json_array_append(features, json_object_iter_value(at));
    return true;
}

json_t *tabular_report(const void *state)
{
    const Tabular *model = state;
    json_t *report = json_object();
    if (model->count == 0)
        return report;
    size_t columns = model->source->width(model->state) + model->columns->attributes.width;
    json_object_set_new(report, "items_fitted", json_integer((json_int_t)model->rows));
    json_object_set_new(report, "columns", json_integer((json_int_t)columns));
    json_object_set_new(report, "columns_kept", json_integer((json_int_t)model->columns->count));
    if (model->source->report)
        model->source->report(model->state, report);
    model->method->report(model->members, report);
    return report;
}

bool tabular_allocate_members(Tabular *model, size_t count, GError **error)
{
    model->columns = TRY_NEW(MemberColumns, count, error);
    model->members = memory_take(count, model->method->member_size, error);
    model->count = model->columns && model->members ? count : 0;
    return model->count == count;
}

static void columns_transfer(Archive *archive, const Tabular *model, MemberColumns *columns)
{
    attribute_columns_transfer(archive, &columns->attributes, model->outputs);
    archive_count(archive, &columns->count);
    archive_size(archive, &columns->from_source, columns->count);
    ARCHIVE_ARRAY(archive, columns->picks, columns->count);
    ARCHIVE_ARRAY(archive, columns->stand_ins, columns->count);
    for (size_t c = 0; c < columns->count && archive_ok(archive); c++)
        archive_require(archive,
                        columns->picks[c] < (c < columns->from_source ? model->source->width(model->state)
                                                                      : columns->attributes.width));
}

void tabular_transfer(Archive *archive, Tabular *model, size_t fields, size_t outputs)
{
    size_t count = model->count;
    archive_size(archive, &count, OUTCOME_MOST_FOLDS);
    archive_size(archive, &model->rows, SIZE_MAX);
    if (archive->loading) {
        model->outputs = outputs;
        model->state = g_malloc0(model->source->state_size);
        archive_require(archive, tabular_allocate_members(model, count, NULL));
    }
    if (model->count > 0)
        model->source->transfer(archive, model->state, fields, count);
    for (size_t m = 0; m < model->count && archive_ok(archive); m++) {
        columns_transfer(archive, model, &model->columns[m]);
        model->method->transfer(archive, tabular_member(model, m), model->columns[m].count, outputs);
    }
}

void tabular_clear(void *state)
{
    Tabular *model = state;
    for (size_t m = 0; m < model->count; m++) {
        attribute_columns_clear(&model->columns[m].attributes);
        g_free(model->columns[m].picks);
        g_free(model->columns[m].stand_ins);
        model->method->clear(tabular_member(model, m));
    }
    if (model->state && model->source->clear)
        model->source->clear(model->state);
    g_free(model->state);
    g_free(model->columns);
    g_free(model->members);
    *model = (Tabular){0};
}
