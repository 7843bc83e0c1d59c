#include "core/compose/outcome/contributions.h"

#include <string.h>

#include "core/base/order.h"

enum { SAMPLE = 100, HURRIED_SAMPLE = 10, MOST_IMPORTANCES = 30 };

static double number_at(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static Cases one_case(const Cases *cases, size_t position)
{
    Cases one = *cases;
    one.cases += position;
    one.count = 1;
    return one;
}

/* A learner that cannot be taken apart counts as one input. */
static bool ask_member(const OutcomeMember *member, const Cases *one, size_t output, json_t *features,
                       double *base, GError **error)
{
    const Learner *learner = member->learner;
    if (learner->contribute)
        return learner->contribute(member->model, one, 0, output, features, base, error);
    float outputs[OUTCOME_MOST_CLASSES];
    if (!learner->predict(member->model, one, NULL, outputs, error))
        return false;
    json_array_append_new(features, json_pack("{so sn sf}", "name",
                                              json_sprintf("the learner %s, as a whole", learner->name),
                                              "value", "contribution", (double)outputs[output]));
    return true;
}

/* A new object of features by name, in the label's units for a regression. */
static json_t *take_apart(const Outcome *outcome, const Cases *one, size_t output, double *base,
                          GError **error)
{
    const Labelling *labelling = &outcome->labelling;
    double scale = labelling->class_count ? 1 : labelling->scale;
    json_auto_t *merged = json_object();
    *base = labelling->centre + scale * outcome->stack.biases[output];
    for (size_t m = 0; m < outcome->member_count; m++) {
        json_auto_t *features = json_array();
        double own_base = 0, weight = scale * outcome->stack.weights[m];
        if (!ask_member(&outcome->members[m], one, output, features, &own_base, error))
            return NULL;
        *base += weight * own_base;
        for (size_t f = 0; f < json_array_size(features); f++) {
            json_t *feature = json_array_get(features, f);
            const char *name = json_string_value(json_object_get(feature, "name"));
            double sum = weight * number_at(feature, "contribution") +
                         number_at(json_object_get(merged, name), "contribution");
            json_object_set_new(feature, "contribution", json_real(sum));
            json_object_set(merged, name, feature);
        }
    }
    return json_incref(merged);
}

static int compare_sizes(const void *left, const void *right, void *key)
{
    double a = fabs(number_at(*(json_t *const *)left, key)),
           b = fabs(number_at(*(json_t *const *)right, key));
    return COMPARE(b, a);
}

/* A new array of the members whose `key` is largest in size and not 0. *rest is the sum of the others'. */
static json_t *largest(json_t *objects, const char *key, size_t top, double *rest)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    for (void *at = json_object_iter(objects); at; at = json_object_iter_next(objects, at))
        g_ptr_array_add(sorted, json_object_iter_value(at));
    g_ptr_array_sort_with_data(sorted, compare_sizes, (void *)key);
    json_t *array = json_array();
    *rest = 0;
    for (size_t k = 0; k < sorted->len; k++) {
        if (k < top && number_at(sorted->pdata[k], key) != 0)
            json_array_append(array, sorted->pdata[k]);
        else
            *rest += number_at(sorted->pdata[k], key);
    }
    return array;
}

json_t *outcome_contributions(const Outcome *outcome, const Cases *cases, size_t position,
                              const double *outputs, size_t top, GError **error)
{
    const Labelling *labelling = &outcome->labelling;
    size_t classes = labelling->class_count, output = 0;
    for (size_t k = 1; k < outcome_width(classes); k++)
        output = outputs[k] > outputs[output] ? k : output;
    Cases one = one_case(cases, position);
    double base, others;
    json_auto_t *merged = take_apart(outcome, &one, output, &base, error);
    if (!merged)
        return NULL;
    json_t *features = largest(merged, "contribution", top, &others);
    double total = classes ? outputs[output] : labelling->centre + labelling->scale * outputs[0];
    return json_pack("{so* so? so so? so?}", "class",
                     classes ? labelling_class_to_json(labelling, classes == 2 ? 1 : output) : NULL, "base",
                     json_real(base), "features", features, "others", json_real(others), "total",
                     json_real(total));
}

typedef struct {
    const Outcome *outcome;
    const Cases *cases;
    size_t count, outputs;
    json_t *parts[SAMPLE]; /* part s is of output s % outputs */
    GError *errors[SAMPLE];
} Survey;

static void survey_case(void *context, size_t index)
{
    Survey *survey = context;
    Cases one = one_case(survey->cases, index * survey->cases->count / survey->count);
    double base;
    survey->parts[index] =
        take_apart(survey->outcome, &one, index % survey->outputs, &base, &survey->errors[index]);
}

/* The mean distance from the mean contribution to the same output. */
static double importance_of(const Survey *survey, const char *name)
{
    double parts[SAMPLE], sums[OUTCOME_MOST_CLASSES] = {0}, counts[OUTCOME_MOST_CLASSES] = {0}, distance = 0;
    for (size_t s = 0; s < survey->count; s++) {
        parts[s] = number_at(json_object_get(survey->parts[s], name), "contribution");
        sums[s % survey->outputs] += parts[s];
        counts[s % survey->outputs]++;
    }
    for (size_t s = 0; s < survey->count; s++)
        distance += fabs(parts[s] - sums[s % survey->outputs] / counts[s % survey->outputs]);
    return distance / (double)survey->count;
}

static json_t *rank(const Survey *survey)
{
    json_auto_t *all = json_object();
    for (size_t s = 0; s < survey->count; s++) {
        const char *name;
        json_t *feature;
        json_object_foreach (survey->parts[s], name, feature)
            if (!json_object_get(all, name))
                json_object_set_new(
                    all, name, json_pack("{ss sf}", "name", name, "importance", importance_of(survey, name)));
    }
    double rest;
    return largest(all, "importance", MOST_IMPORTANCES, &rest);
}

json_t *outcome_importances(const Outcome *outcome, const Cases *cases, const Work *work, GError **error)
{
    size_t count = work_signal(work) == WORK_GO_ON ? SAMPLE : HURRIED_SAMPLE;
    Survey survey = {outcome, cases, count,
                     .outputs = MIN(outcome_width(outcome->labelling.class_count), count / 5)};
    crew_run(work->crew, count, survey_case, &survey);
    size_t sound = 0;
    while (sound < count && survey.parts[sound])
        sound++;
    json_t *importances = sound == count ? rank(&survey) : NULL;
    if (sound < count)
        g_propagate_error(error, g_steal_pointer(&survey.errors[sound]));
    for (size_t s = 0; s < count; s++) {
        json_decref(survey.parts[s]);
        g_clear_error(&survey.errors[s]);
    }
    return importances;
}
