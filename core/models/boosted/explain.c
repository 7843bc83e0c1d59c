#include "core/models/boosted/explain.h"

#include <string.h>

#include "core/base/memory.h"
#include "core/models/boosted/grove.h"

#define SAMPLED_ORIGINS 250
#define SAMPLED_STEPS 8
/* Shapley values visit every leaf for every step. This many take about a second. */
#define MOST_LEAF_VISITS 2e7

static void count_visits(const Forest *forest, size_t tree, const Examples *examples, size_t *visits)
{
    size_t start = tree << forest->depth, leaves = (size_t)1 << forest->depth;
    memset(visits, 0, 2 * leaves * sizeof *visits);
    for (size_t r = 0; r < examples->count; r++) {
        const float *row = examples->features + r * examples->width;
        for (size_t node = 1; node < leaves; visits[node]++)
            node = 2 * node + (row[forest->features[start + node]] >= forest->thresholds[start + node]);
    }
}

bool boosted_measure_shares(Boosted *model, const FitTask *task, GError **error)
{
    const Forest *forest = &model->forest;
    size_t leaves = (size_t)1 << forest->depth, visits[2 << FOREST_MOST_DEPTH];
    Random random = random_stream(task->seed, BOOSTED_MEMBERS);
    SampleSize size = {SAMPLED_ORIGINS, MIN(SAMPLED_STEPS, model->design.horizon)};
    g_auto(Examples) examples = {0};
    model->shares = TRY_NEW(float, (forest->count * leaves), error);
    if (!model->shares ||
        (forest->count > 0 && !sample_fitted(&model->design, task, size, &random, &examples, error)))
        return false;
    for (size_t tree = 0; tree < forest->count; tree++) {
        count_visits(forest, tree, &examples, visits);
        for (size_t node = 1; node < leaves; node++)
            model->shares[tree * leaves + node] =
                ((float)visits[2 * node + 1] + 0.5F) / (float)(visits[2 * node] + visits[2 * node + 1] + 1);
    }
    return true;
}

typedef struct {
    const Explanation *explanation;
    Grove grove; /* borrows the model's forest and shares */
    double
        *expected; /* [trees][2 << depth] each node's mean output; NULL where Shapley values are affordable */
    GPtrArray *names; /* of the columns */
    float *row;       /* [width] */
    double *parts;    /* [steps][width] */
} Attribution;

static void attribution_clear(Attribution *attribution)
{
    g_free(attribution->grove.missing_above);
    g_free(attribution->expected);
    g_ptr_array_unref(attribution->names);
    g_free(attribution->row);
    g_free(attribution->parts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Attribution, attribution_clear)

static bool expect_outputs(Attribution *attribution, GError **error)
{
    const Forest *forest = &attribution->grove.forest;
    size_t leaves = (size_t)1 << forest->depth;
    attribution->expected = TRY_NEW(double, (2 * forest->count * leaves), error);
    for (size_t start = 0; attribution->expected && start < forest->count * leaves; start += leaves) {
        double *means = attribution->expected + 2 * start;
        for (size_t leaf = 0; leaf < leaves; leaf++)
            means[leaves + leaf] = forest->leaves[start + leaf];
        for (size_t node = leaves - 1; node > 0; node--)
            means[node] = means[2 * node] +
                          attribution->grove.shares[start + node] * (means[2 * node + 1] - means[2 * node]);
    }
    return attribution->expected != NULL;
}

/* Credits each split on the row's way with the change in the mean output (Saabas 2014). */
static void credit_paths(const Attribution *attribution, double *parts)
{
    const Forest *forest = &attribution->grove.forest;
    size_t leaves = (size_t)1 << forest->depth;
    for (size_t start = 0; start < forest->count * leaves; start += leaves) {
        const double *means = attribution->expected + 2 * start;
        for (size_t node = 1, child; node < leaves; node = child) {
            child = grove_child(&attribution->grove, start, node, attribution->row);
            parts[forest->features[start + node]] += means[child] - means[node];
        }
    }
}

/* Adjoining columns of one name make one part. Takes each from rest[steps]. */
static void tell_parts(const Attribution *attribution, size_t position, double scale, double *rest)
{
    const Explanation *explanation = attribution->explanation;
    const char *const *names = (const char *const *)attribution->names->pdata;
    size_t width = attribution->names->len;
    g_autofree double *values = g_new(double, explanation->steps);
    for (size_t first = 0, end = 0; first < width; first = end) {
        while (end < width && strcmp(names[end], names[first]) == 0)
            end++;
        bool matters = false;
        for (size_t step = 0; step < explanation->steps; step++) {
            values[step] = 0;
            for (size_t c = first; c < end; c++)
                values[step] += scale * attribution->parts[step * width + c];
            rest[step] -= values[step];
            matters |= values[step] != 0;
        }
        if (matters)
            explain_part(explanation, position, names[first], values);
    }
}

static void explain_origin(const Attribution *attribution, Rows *rows, size_t position)
{
    const Explanation *explanation = attribution->explanation;
    size_t steps = explanation->steps, width = attribution->names->len;
    double scale = rows_read(rows, position);
    explain_change_as(explanation, position, "starting forecast", rows->base);
    if (scale == 0)
        return;
    memset(attribution->parts, 0, steps * width * sizeof *attribution->parts);
    for (size_t step = 0; step < steps; step++) {
        rows_fill(rows, step, attribution->row);
        if (attribution->expected)
            credit_paths(attribution, attribution->parts + step * width);
        else
            grove_contribute(&attribution->grove, attribution->row, 0, attribution->parts + step * width);
    }
    g_autofree double *rest = g_memdup2(explanation->accounts[position].point, steps * sizeof *rest);
    tell_parts(attribution, position, scale, rest);
    explain_difference(explanation, position, "usual correction", rest, rows->base);
}

bool boosted_explain(const void *state, const Explanation *explanation, GError **error)
{
    const Boosted *model = state;
    /* A model of format 1 does not say where its rows went. */
    if (!model->shares || model->forest.count == 0)
        return true;
    size_t nodes = model->forest.count << model->forest.depth, width = design_width(&model->design);
    g_auto(Attribution)
        attribution = {explanation,
                       {model->forest, 1, TRY_NEW(uint8_t, nodes, error), model->shares},
                       .names = design_name_columns(&model->design, explanation->panel->layout),
                       .row = TRY_NEW(float, width, error),
                       .parts = TRY_NEW(double, (explanation->steps * width), error)};
    bool is_exact = (double)nodes * (double)(explanation->count * explanation->steps) <= MOST_LEAF_VISITS;
    g_auto(Rows) rows = {0};
    if (!attribution.grove.missing_above || !attribution.row || !attribution.parts ||
        (!is_exact && !expect_outputs(&attribution, error)) ||
        !rows_start(&rows, &model->design, explanation->panel, explanation->origins, explanation->count,
                    error))
        return false;
    g_assert(attribution.names->len == width);
    json_object_set_new(explanation->whole, "attribution", json_string(is_exact ? "shapley" : "paths"));
    for (size_t o = 0; o < explanation->count; o++)
        explain_origin(&attribution, &rows, o);
    return true;
}
