/* How a waveform model comes about: a linear map for all series, then each cohort in turn. */
#include "core/base/integers.h"
#include "core/base/memory.h"
#include "core/features/origin_pool.h"
#include "core/models/linear/linear.h"
#include "core/models/linear/map.h"
#include "core/models/waveform/nodes.h"
#include "core/models/waveform/parts.h"
#include "core/models/waveform/pass.h"
#include "core/models/waveform/plan.h"
#include "core/models/wild_values.h"

enum { UNCHECKED_EPOCHS = 20, FEWEST_REFIT_STEPS = 10 };
#define MOST_GRADIENT 5

static void add_stretch(Stretches *pool, const Track *track, Span span)
{
    if (span.first >= span.end)
        return;
    pool->stretches[pool->count++] = (Stretch){track, span};
    pool->longest = MAX(pool->longest, span.end - span.first);
}

typedef struct {
    WaveLessons lessons;
    const Track *tracks[COHORT_MOST_SERIES];
    Stretch fitted[COHORT_MOST_SERIES], held_out[COHORT_MOST_SERIES];
} Course;

/* For g_free. */
static Course *course_new(const FitTask *task, const Cohort *cohort)
{
    Course *course = g_new(Course, 1);
    WaveLessons *lessons = &course->lessons;
    *lessons = (WaveLessons){cohort,
                             task->panel,
                             course->tracks,
                             task->splits,
                             {.stretches = course->fitted},
                             .held_out = {.stretches = course->held_out}};
    for (size_t node = 0; node < cohort->count; node++) {
        const Track *track = course->tracks[node] = &task->panel->tracks[cohort->ids[node]];
        int64_t split = task->splits[track->id];
        if (!panel_is_target(task->panel, track))
            continue;
        add_stretch(&lessons->fitted, track, origins_fitted(track, split, cohort->design.window.lookback));
        add_stretch(&lessons->held_out, track, origins_held_out(track, split, 0));
    }
    return course;
}

static bool measure_cycles(const FitTask *task, Cohort *cohort, GError **error)
{
    for (size_t node = 0; node < cohort->count; node++) {
        size_t id = cohort->ids[node];
        if (!cycles_measure(&cohort->cycles, node, &task->panel->tracks[id], task->splits[id], error))
            return false;
    }
    return true;
}

/* The end of the `steps` steps in which the most is fitted. The latest end would not do: a short new series
 * holds out few steps, so it is fitted where all the others are held out. */
static int64_t fullest_end(const Stretches *fitted, int64_t steps)
{
    const Stretch *last = fitted->stretches + fitted->count;
    int64_t best = INT64_MIN, most = 0;
    for (const Stretch *ending = fitted->stretches; ending < last; ending++) {
        int64_t end = ending->span.end + 1, held = 0;
        for (const Stretch *stretch = fitted->stretches; stretch < last; stretch++)
            held += MAX(MIN(end, stretch->span.end + 1) - MAX(end - steps, stretch->track->first), 0);
        if (held > most || (held == most && end > best)) {
            best = end;
            most = held;
        }
    }
    return best;
}

/* Series that share only a season do not inform each other, so the graph is seeded without the cycles. */
static bool seed_graph(const FitTask *task, Cohort *cohort, const Stretches *fitted, GError **error)
{
    size_t compared = wave_seeding_steps(cohort->count, cohort->design.window.lookback);
    Span all = {INT64_MAX, fullest_end(fitted, (int64_t)MIN(compared, WAVE_MOST_SEEDING_STEPS))};
    for (const Stretch *stretch = fitted->stretches; stretch < fitted->stretches + fitted->count; stretch++)
        all.first = MIN(all.first, stretch->track->first);
    if (fitted->count == 0 || work_signal(&task->work) != WORK_GO_ON)
        all = (Span){0, 1};
    all.first = MAX(all.first, all.end - WAVE_MOST_SEEDING_STEPS);
    size_t length = (size_t)(all.end - all.first);
    g_autofree float *values = TRY_NEW(float, (cohort->count * length), error);
    g_autofree double *raw = TRY_NEW(double, length, error);
    if (!values || !raw)
        return false;
    for (size_t node = 0; node < cohort->count; node++) {
        const Track *track = &task->panel->tracks[cohort->ids[node]];
        float *row = values + node * length;
        cycles_read(&cohort->cycles, node, all.first, length, row);
        track_copy(track, all.first, length, raw);
        for (size_t t = 0; t < length; t++)
            row[t] = all.first + (int64_t)t < task->splits[track->id]
                         ? (float)((raw[t] - track->centre) / track->scale) - row[t]
                         : NAN;
    }
    return wave_network_seed(&cohort->network, values, length, cohort->design.window.lookback, error);
}

/* The map works on distances from the window's mean, and the direct path on windows that may not be centred.
 * Without a map, the path repeats the newest value. */
static void start_direct_path(Cohort *cohort, const LinearMap *map)
{
    Window window = cohort->design.window;
    size_t lookback = window.lookback, horizon = window.horizon;
    float *weights = weights_values(&cohort->network.weights, cohort->direct.weight);
    float *bias = weights_values(&cohort->network.weights, cohort->direct.bias);
    for (size_t h = 0; h < horizon && !map; h++)
        weights[(lookback - 1) * horizon + h] = 1;
    for (size_t h = 0; h < horizon && map; h++) {
        double sum = 0;
        for (size_t t = 0; t < lookback; t++)
            sum += map->weights[t * horizon + h];
        for (size_t t = 0; t < lookback; t++)
            weights[t * horizon + h] = (float)(map->weights[t * horizon + h] + (1 - sum) / (double)lookback);
        bias[h] = window.normalised ? (float)map->weights[lookback * horizon + h] : 0;
    }
}

/* `training` has its length and rate. */
static bool train(const FitTask *task, Cohort *cohort, WaveLessons *lessons, Training training,
                  TrainingResult *result, GError **error)
{
    size_t samples = cohort->design.samples;
    bool idle = lessons->fitted.count == 0 || work_signal(&task->work) == WORK_OUT_OF_TIME;
    lessons->held_out_shards = training.held_out_shards =
        MIN(training.held_out_shards, ceil_divide((size_t)lessons->held_out.longest, samples));
    training.weights = &cohort->network.weights;
    training.loss = wave_lessons_loss;
    training.context = lessons;
    training.clip = MOST_GRADIENT;
    training.seed = task->seed;
    *result = (TrainingResult){.loss = NAN};
    return (idle || training_run(&training, result, error)) && wave_network_settle(&cohort->network, error);
}

static Work cohort_work(const FitTask *task, size_t number, size_t count)
{
    return work_part(&task->work, (double)number / (double)count, (double)(number + 1) / (double)count);
}

static bool fit_cohort(const FitTask *task, const WavePlan *plan, Waveform *model, size_t number,
                       GError **error)
{
    Cohort *cohort = &model->cohorts[number];
    g_autofree Course *course = course_new(task, cohort);
    WaveLessons *lessons = &course->lessons;
    cohort_declare(cohort);
    if (!cycles_allocate(&cohort->cycles, error) || !measure_cycles(task, cohort, error) ||
        !wave_network_draw(&cohort->network, task->seed, error) ||
        !seed_graph(task, cohort, &lessons->fitted, error))
        return false;
    if (!cohort->design.released)
        start_direct_path(cohort, model->linear.state);
    Training training = {.held_out_shards = plan->held_out_shards,
                         .steps = plan->steps,
                         /* The graph pays only once the layers on both of its sides have learnt something. */
                         .least_steps = plan->steps / 3,
                         .rate = plan->rate,
                         .work = cohort_work(task, number, model->cohort_count)};
    /* With nothing to tell when the network starts to learn noise, it gets a short run. */
    if (lessons->held_out.count == 0 && isnan(task->shape.params[WAVE_STEPS]))
        training.steps = MIN(training.steps, 1 + UNCHECKED_EPOCHS * (size_t)lessons->fitted.longest /
                                                     (ADAM_SHARDS * cohort->design.samples));
    TrainingResult result;
    if (!train(task, cohort, lessons, training, &result, error))
        return false;
    model->best_step = MAX(model->best_step, result.best_step);
    model->loss += result.loss / (double)model->cohort_count;
    return true;
}

/* Series that are too short for it are no error. */
static bool fit_linear(const FitTask *task, const Waveform *previous, Waveform *model, GError **error)
{
    double params[MODEL_MAX_PARAMS];
    FitTask own = *task;
    own.shape = wave_linear_shape(&task->shape, model->design.window.lookback, params);
    own.previous = previous ? previous->linear.state : NULL;
    own.work = work_part(&task->work, 0, 0);
    model_clear(&model->linear);
    GError *failure = NULL;
    if (model_fit(&model->linear, &plain_linear_kind, &own, &failure))
        return true;
    bool too_short = failure->code == ERROR_UNPROCESSABLE;
    g_propagate_error(too_short ? NULL : error, failure);
    return too_short;
}

static bool has_enough_windows(const FitTask *task, size_t lookback, GError **error)
{
    OriginPool pool;
    bool counted = origin_pool_of_fitted(&pool, task->panel, task->splits, lookback, error) &&
                   origin_pool_suffices(&pool, error);
    origin_pool_clear(&pool);
    return counted;
}

static bool fit_afresh(const FitTask *task, Waveform *model, GError **error)
{
    size_t nodes;
    g_autofree size_t *ids = wave_nodes_list(task, &nodes, error);
    if (!ids)
        return false;
    WavePlan plan = wave_plan(&task->shape, nodes);
    *model = (Waveform){plan.design, g_new0(Cohort, plan.cohorts), plan.cohorts, .rate = plan.rate,
                        .steps = plan.steps};
    if (!has_enough_windows(task, plan.design.window.lookback, error) ||
        !fit_linear(task, NULL, model, error))
        return false;
    for (size_t c = 0; c < plan.cohorts; c++) {
        size_t first = c * nodes / plan.cohorts, count = (c + 1) * nodes / plan.cohorts - first;
        model->cohorts[c] = (Cohort){plan.design, .cycles = plan.cycles};
        wave_nodes_adopt(&model->cohorts[c], task->panel, ids + first, count);
        if (!fit_cohort(task, &plan, model, c, error))
            return false;
    }
    return true;
}

static bool copy_model(Waveform *copy, const Waveform *model, GError **error)
{
    Archive archive = archive_for_saving();
    waveform_transfer(&archive, (void *)model);
    g_autoptr(GBytes) bytes = archive_finish(&archive);
    if (bytes) {
        archive = archive_for_loading(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
        waveform_transfer(&archive, copy);
    }
    return (bytes && archive_ok(&archive)) || FAIL(error, ERROR_TOO_LARGE, "there is no memory to refit");
}

/* A short run at a low rate, to take in the steps that were held out. */
static bool refit(const FitTask *task, const Waveform *previous, Waveform *model, GError **error)
{
    if (!copy_model(model, previous, error) ||
        (previous->linear.kind && !fit_linear(task, previous, model, error)))
        return false;
    for (size_t c = 0; c < model->cohort_count; c++) {
        Cohort *cohort = &model->cohorts[c];
        g_autofree Course *course = course_new(task, cohort);
        Training training = {.steps = MAX(model->best_step / 4, FEWEST_REFIT_STEPS),
                             .rate = model->rate / 3,
                             .work = cohort_work(task, c, model->cohort_count)};
        TrainingResult result;
        if (!measure_cycles(task, cohort, error) ||
            !train(task, cohort, &course->lessons, training, &result, error))
            return false;
    }
    return true;
}

bool waveform_fit(const FitTask *task, void *model, GError **error)
{
    if (!wild_values_refuse(task->panel, error))
        return false;
    return task->previous ? refit(task, task->previous, model, error) : fit_afresh(task, model, error);
}
