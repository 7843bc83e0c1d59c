#include "core/base/memory.h"
#include "core/base/random.h"
#include "core/models/intermittent/hurdle.h"

#define STEPS_PER_ORIGIN 4
#define MOST_ORIGINS 25000
/* Bounds the steps read for all origins together. */
#define MOST_STEPS_READ 1e7
#define LEAST_ORIGINS 2000
#define PRIOR_PRECISION 60
/* In deviations. A spike beyond this counts as no larger, so that one series cannot move the others. */
#define LARGEST_SURPRISE 12
#define LARGEST_SQUARED_SURPRISE 30

typedef struct {
    HurdleCase step;
    double amount; /* relative to the case's; 0 if nothing was sold */
    double weight;
    bool steady;
} Example;

typedef struct {
    Example *examples;
    size_t count;
    Observation *observations; /* [count] scratch */
} Sample;

static size_t origins_wanted(size_t available, size_t lookback)
{
    return MIN(available, (size_t)CLAMP(MOST_STEPS_READ / (double)lookback, LEAST_ORIGINS, MOST_ORIGINS));
}

FitCost hurdle_cost(const FitShape *shape, size_t lookback)
{
    double origins = (double)origins_wanted(shape->steps, lookback), examples = origins * STEPS_PER_ORIGIN;
    double read = fmin((double)lookback, (double)shape->steps / (double)MAX(shape->series, 1));
    return (FitCost){.bytes = examples * (sizeof(Example) + sizeof(Observation)),
                     .seconds = 2 * (origins * read * 1.1e-8 + examples * 2e-6)};
}

/* Origins that have a step after them and before the split. */
static size_t origins_in(const FitTask *task, size_t t)
{
    const Track *track = &task->panel->tracks[t];
    return panel_is_target(task->panel, track) ? (size_t)MAX(task->splits[t] - track->first - 1, 0) : 0;
}

/* One step from each of a few equal parts of the horizon. */
static void add_origin(Sample *sample, const History *history, const Origin *origin, int64_t split,
                       size_t horizon, Random *random)
{
    size_t parts = MIN(horizon, STEPS_PER_ORIGIN);
    for (size_t part = 0; part < parts; part++) {
        int64_t index =
            origin->index + 1 + (int64_t)((part * horizon + random_below(random, horizon)) / parts);
        double value = index < split ? origin->track->values[index - origin->track->first] : NAN;
        if (!(value >= 0))
            continue;
        Example *example = &sample->examples[sample->count++];
        hurdle_case(history, index, horizon, &example->step);
        example->amount = value > 0 ? fmax(value - history->floor, value / 2) / example->step.amount : 0;
        example->steady = history->steady;
        /* Forecasts start from long histories, which the early origins do not resemble. */
        double length = (double)MIN((size_t)(split - origin->track->first), history->settings->lookback);
        example->weight = (double)history->count / length;
    }
}

/* One origin from each of `wanted` equal parts of all there are. */
static void sample_fill(Sample *sample, const HistorySettings *settings, const FitTask *task,
                        size_t available, size_t wanted)
{
    g_auto(History) history = history_new(settings);
    Random random = random_stream(task->seed, 0);
    for (size_t n = 0, t = 0, passed = 0; n < wanted && work_signal(&task->work) == WORK_GO_ON; n++) {
        size_t from = n * available / wanted;
        size_t position = from + random_below(&random, (n + 1) * available / wanted - from);
        while (position >= passed + origins_in(task, t))
            passed += origins_in(task, t++);
        const Track *track = &task->panel->tracks[t];
        Origin origin = {track, .index = track->first + (int64_t)(position - passed)};
        if (history_read(&history, &origin) && history.sales > 0)
            add_origin(sample, &history, &origin, task->splits[t], task->shape.horizon, &random);
    }
    /* A value that is forecast from several origins is still one piece of evidence. */
    double share = fmin((double)available / (double)MAX(sample->count, 1), 1);
    for (size_t n = 0; n < sample->count; n++)
        sample->examples[n].weight *= share;
}

static void fit_chance(Hurdle *hurdle, const Sample *sample, const Work *work)
{
    Regression regression = {LINK_LOGIT, sample->observations, 0, hurdle_prior.chance, PRIOR_PRECISION};
    for (const Example *e = sample->examples; e < sample->examples + sample->count; e++)
        if (!e->steady)
            sample->observations[regression.count++] =
                (Observation){e->step.inputs, e->step.log_odds, 1, e->amount > 0, e->weight};
    regression_fit(&regression, work, hurdle->chance);
}

static bool tells_of_sizes(const Example *example)
{
    return example->amount > 0 && example->step.spread >= example->step.gain;
}

static void fit_amount(Hurdle *hurdle, const Sample *sample, const Work *work)
{
    Regression regression = {LINK_LOG, sample->observations, 0, hurdle_prior.amount, PRIOR_PRECISION};
    for (const Example *e = sample->examples; e < sample->examples + sample->count; e++) {
        double reach = LARGEST_SURPRISE * e->step.gain;
        if (tells_of_sizes(e))
            sample->observations[regression.count++] =
                (Observation){e->step.inputs, 0, e->step.gain, CLAMP(e->amount, 1 - reach, 1 + reach),
                              e->weight / (e->step.gain * e->step.gain)};
    }
    regression_fit(&regression, work, hurdle->amount);
}

static void fit_variance(Hurdle *hurdle, const Sample *sample, const Work *work)
{
    Regression regression = {LINK_LOG, sample->observations, 0, hurdle_prior.variance, PRIOR_PRECISION};
    for (const Example *e = sample->examples; e < sample->examples + sample->count; e++) {
        if (!tells_of_sizes(e))
            continue;
        double surprise = (e->amount / hurdle_amount_factor(hurdle, &e->step) - 1) / e->step.spread;
        /* The square of a skewed value has about four times the variance that the likelihood assumes. */
        sample->observations[regression.count++] = (Observation){
            e->step.inputs, 0, 1, fmin(surprise * surprise, LARGEST_SQUARED_SURPRISE), e->weight / 4};
    }
    regression_fit(&regression, work, hurdle->variance);
}

bool hurdle_fit(Hurdle *hurdle, const HistorySettings *settings, const FitTask *task, GError **error)
{
    size_t available = 0;
    for (size_t t = 0; t < task->panel->track_count; t++)
        available += origins_in(task, t);
    size_t wanted = origins_wanted(available, settings->lookback);
    g_autofree Example *examples = TRY_NEW(Example, (wanted * STEPS_PER_ORIGIN), error);
    g_autofree Observation *observations = TRY_NEW(Observation, (wanted * STEPS_PER_ORIGIN), error);
    if (!examples || !observations)
        return false;
    Sample sample = {examples, 0, observations};
    sample_fill(&sample, settings, task, available, wanted);
    work_progress(&task->work, 0.5, NAN);
    fit_chance(hurdle, &sample, &task->work);
    fit_amount(hurdle, &sample, &task->work);
    fit_variance(hurdle, &sample, &task->work);
    return true;
}
