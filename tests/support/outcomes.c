#include "tests/support/outcomes.h"

#include "core/base/statistics.h"
#include "core/evaluate/outcome_scores.h"
#include "core/models/outcome/folds.h"

void set_attribute(Snapshot *snapshot, const char *item, const char *name, const char *category,
                   double number)
{
    Attribute *known = (Attribute *)attribute_find(snapshot_attributes(snapshot, item), name);
    if (!known) {
        Attribute *all = snapshot->attributes =
            g_renew(Attribute, snapshot->attributes, snapshot->attribute_count + 1);
        known = all + snapshot->attribute_count++;
        for (; known > all && series_name_compare(known[-1].item, known[-1].name, item, name) > 0; known--)
            *known = known[-1];
        *known = (Attribute){.item = (char *)g_intern_string(item), .name = (char *)g_intern_string(name)};
    }
    known->category = (char *)g_intern_string(category);
    known->number = number;
}

static Series make_chart(Random *random, const char *item, const char *field, double slope)
{
    Series series = {g_strdup(item), g_strdup(field), 0, g_new(int64_t, WARD_STEPS),
                     g_new(double, WARD_STEPS)};
    double level = 70 + random_normal(random);
    for (int64_t t = 0; t < WARD_STEPS; t++) {
        series.times[series.count] = t;
        series.values[series.count] = level + slope * (double)t / 4 + 0.5 * random_normal(random);
        series.count += t == 0 || random_uniform(random) > 0.25;
    }
    return series;
}

Snapshot *make_ward(size_t items, size_t classes, uint64_t seed)
{
    Snapshot *snapshot = snapshot_new(COUNTS_STEPS);
    snapshot->series = g_new(Series, 2 * items);
    Random random = random_stream(seed, 0);
    for (size_t i = 0; i < items; i++) {
        g_autofree char *item = g_strdup_printf("p%05zu", i);
        double slope = random_normal(&random), age = random_normal(&random);
        double outcome = slope + 0.5 * age + 0.25 * random_normal(&random);
        snapshot->series[snapshot->series_count++] = make_chart(&random, item, "noise", 0);
        snapshot->series[snapshot->series_count++] = make_chart(&random, item, "pulse", slope);
        set_attribute(snapshot, item, "age", NULL, 60 + 10 * age);
        set_attribute(snapshot, item, "outcome", NULL,
                      classes ? floor(normal_cdf(outcome / 1.15) * (double)classes) : outcome);
        set_attribute(snapshot, item, "wing", random_below(&random, 2) ? "east" : "west", 0);
    }
    return snapshot;
}

MadeTask *made_task_new(const Snapshot *snapshot, size_t classes)
{
    MadeTask *made = g_new0(MadeTask, 1);
    assert_succeeds(made->items = cases_items(snapshot, &error));
    assert_succeeds(made->fields = cases_fields(snapshot, made->items, "outcome", &error));
    assert_succeeds(
        made->cases = cases_new(snapshot, made->items, (const char *const *)made->fields, "outcome", &error));
    size_t count = made->cases->count;
    made->labels = g_new(double, count);
    for (size_t c = 0; c < count; c++)
        made->labels[c] = attribute_find(snapshot_attributes(snapshot, made->items[c]), "outcome")->number;
    assert_succeeds(made->folds = outcome_folds_deal(made->labels, count, 5, 0, &error));
    made->held_out = g_new0(float, count *outcome_width(classes));
    OutcomeShape shape = {.cases = count,
                          .fields = made->cases->field_count,
                          .attributes = made->cases->cases[0].attributes.count,
                          .points = cases_point_count(made->cases),
                          .classes = classes,
                          .folds = 5,
                          .params = params_unset(made->params),
                          .seconds = 60};
    made->task = (OutcomeTask){shape, made->cases, made->labels, .folds = made->folds};
    return made;
}

void made_task_free(MadeTask *made)
{
    cases_free(made->cases);
    g_free(made->labels);
    g_free(made->folds);
    g_free(made->held_out);
    g_free(made->items);
    g_strfreev(made->fields);
    g_free(made);
}

double made_task_auroc(const MadeTask *made, const float *outputs)
{
    g_autofree double *scores = g_new(double, made->cases->count);
    for (size_t c = 0; c < made->cases->count; c++)
        scores[c] = outputs[c];
    return outcome_auroc(scores, 1, made->labels, 1, made->cases->count);
}

void *made_task_fit(const Learner *learner, const MadeTask *made)
{
    void *model = g_malloc0(learner->model_size);
    assert_succeeds(learner->fit(&made->task, model, made->held_out, &error));
    return model;
}
