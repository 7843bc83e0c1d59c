#include "core/models/tactis/frames_fit.h"

#include <lapacke.h>
#include <string.h>

#include "core/base/memory.h"
#include "core/base/statistics.h"
#include "core/models/tactis/frame_samples.h"

enum { ROUNDS = 4, CHANGES_READ = 512, HELD_OUT_SHARE = 3 };
enum { PARTS = 16 }; /* of the samples, for the crew */
/* In windows' worth of data: the pull of the shared weights toward a random walk. */
#define SHARED_PRIOR 2.0
#define COVARIATE_PRIOR 1.0
#define FIRMEST_PRIOR 1000.0
#define CUE_PRIOR 2.0
/* Errors beyond this many scales count as absolute, not squared. */
#define HUBER 1.0
/* A sample counts half where the squares of its hints add up to this. */
#define FAR_HINTS 400.0
/* Keeps the logarithm of a tiny error in bounds. */
#define ERROR_FLOOR 0.1
/* What the mean logarithm of a standard normal's size, with that floor, falls short of 0 by. */
#define LOG_ERROR_OFFSET 0.36
#define DEFAULT_PRIOR 100.0

typedef struct {
    Frames *frames;
    const Lessons *lessons;
    Crew *crew;
    FrameSamples fitted, held;
    double unexplained; /* the share of the targets' variance that the centres leave; priors matter less as it
                           falls */
} Fitting;

static void fitting_clear(Fitting *fitting)
{
    frame_samples_clear(&fitting->fitted);
    frame_samples_clear(&fitting->held);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fitting, fitting_clear)

double frames_fit_bytes(const WindowDesign *design, size_t series, size_t most)
{
    return frame_samples_bytes(3 * (most + design->horizon) / 2) + (double)(series * sizeof(Guide));
}

/* The median of the changes that are not 0, which neither spikes nor long flat stretches move. */
static double usual_change(Readings readings)
{
    double changes[CHANGES_READ], last = NAN;
    size_t count = 0;
    for (size_t k = readings.count; k-- > 0 && count < CHANGES_READ;) {
        double change = fabs(readings.values[k] - last);
        if (isnormal(change))
            changes[count++] = change;
        last = isnan(readings.values[k]) ? last : readings.values[k];
    }
    return count ? quantile_of(changes, count, 0.5) : 0;
}

/* Normal equations, as means over the samples. */
typedef struct {
    size_t width;
    double gram[FRAME_MOST_HINTS][FRAME_MOST_HINTS], moments[FRAME_MOST_HINTS], weight;
} Equations;

static void equations_add(Equations *equations, const float *inputs, double target, double weight)
{
    for (size_t i = 0; i < equations->width; i++) {
        for (size_t j = 0; j <= i; j++)
            equations->gram[i][j] += weight * inputs[i] * inputs[j];
        equations->moments[i] += weight * inputs[i] * target;
    }
    equations->weight += weight;
}

/* Least squares, pulled toward what `solution` holds by `pull` times the data's own weight. The pull on each
 * input follows its size in `sizes`. Leaves `solution` alone if the equations are singular. */
static void equations_solve(Equations equations, const Equations *sizes, double pull, double *solution)
{
    for (size_t i = 0; i < equations.width; i++) {
        double ridge = pull * equations.weight * (sizes->gram[i][i] / sizes->weight + 1e-6);
        equations.gram[i][i] += ridge;
        equations.moments[i] += ridge * solution[i];
    }
    int width = (int)equations.width;
    if (equations.weight > 0 && LAPACKE_dposv(LAPACK_COL_MAJOR, 'U', width, 1, equations.gram[0],
                                              FRAME_MOST_HINTS, equations.moments, width) == 0)
        memcpy(solution, equations.moments, equations.width * sizeof *solution);
}

/* What a pass over the samples adds up. */
typedef struct {
    Equations equations;
    double misses, targets;
} Sums;

typedef struct {
    const Frames *frames;
    const FrameSamples *samples;
    void (*add)(const Frames *frames, FrameSample *sample, Sums *sums);
    Sums parts[PARTS];
} Summing;

static void sum_part(void *context, size_t part)
{
    Summing *summing = context;
    size_t count = summing->samples->count;
    for (size_t s = part * count / PARTS; s < (part + 1) * count / PARTS; s++)
        summing->add(summing->frames, &summing->samples->of[s], &summing->parts[part]);
}

static void sums_merge(Sums *sums, const Sums *part)
{
    Equations *equations = &sums->equations;
    for (size_t i = 0; i < equations->width; i++) {
        for (size_t j = 0; j <= i; j++)
            equations->gram[i][j] += part->equations.gram[i][j];
        equations->moments[i] += part->equations.moments[i];
    }
    equations->weight += part->equations.weight;
    sums->misses += part->misses;
    sums->targets += part->targets;
}

/* `width` is that of the equations. */
static Sums sum_over(const Fitting *fitting, const FrameSamples *samples, size_t width,
                     void (*add)(const Frames *frames, FrameSample *sample, Sums *sums))
{
    g_autofree Summing *summing = g_new(Summing, 1);
    *summing = (Summing){fitting->frames, samples, .add = add};
    for (size_t part = 0; part < PARTS; part++)
        summing->parts[part].equations.width = width;
    crew_run(fitting->crew, PARTS, sum_part, summing);
    for (size_t part = 1; part < PARTS; part++)
        sums_merge(summing->parts, &summing->parts[part]);
    return summing->parts[0];
}

static void set_row(Frames *frames, size_t row, const double *weights)
{
    for (size_t h = 0; h < frames->hints; h++)
        frames->weights[row * frames->hints + h] = (float)weights[h];
}

/* Spans that overlap tell no more than one. */
static double independent_windows(const Lessons *lessons)
{
    return 1 + (double)lessons_size(lessons, false) / sqrt((double)lessons->design->horizon * 4);
}

/* A covariate may drive one series and not the next, so each series' own data soon decides its weight. */
static void fit_own(const Frames *frames, Equations own, Equations sizes, double windows, double *weights)
{
    double prior = fmin(frames->prior, FIRMEST_PRIOR);
    for (size_t h = FRAME_OWN_HINTS; h < frames->hints; h++)
        sizes.gram[h][h] = own.gram[h][h] / own.weight * sizes.weight * COVARIATE_PRIOR / prior;
    equations_solve(own, &sizes, prior / windows, weights);
}

typedef struct {
    const Fitting *fitting;
    const Equations *all;
    double windows, shared[FRAME_MOST_HINTS];
} Centres;

/* The rows whose first sample lies in this part. */
static void fit_rows(void *context, size_t part)
{
    const Centres *centres = context;
    Frames *frames = centres->fitting->frames;
    const FrameSample *samples = centres->fitting->fitted.of;
    size_t count = centres->fitting->fitted.count;
    for (size_t first = part * count / PARTS; first < (part + 1) * count / PARTS; first++) {
        if (first > 0 && samples[first].row == samples[first - 1].row)
            continue;
        Equations equations = {.width = frames->hints};
        size_t end = first;
        for (; end < count && samples[end].row == samples[first].row; end++)
            equations_add(&equations, samples[end].guide.hints, samples[end].target, samples[end].weight);
        double own[FRAME_MOST_HINTS], share = (double)(end - first) / (double)count;
        memcpy(own, centres->shared, sizeof own);
        fit_own(frames, equations, *centres->all, share * centres->windows, own);
        set_row(frames, samples[first].row, own);
        first = end - 1;
    }
}

/* `all` are the equations of the hints, over all rows. */
static void fit_centres(const Fitting *fitting, const Equations *all)
{
    Frames *frames = fitting->frames;
    double per_window = (double)MIN(fitting->lessons->design->horizon, FRAME_SAMPLES_PER_WINDOW);
    double windows =
        fmin(independent_windows(fitting->lessons), 1 + (double)fitting->fitted.count / per_window);
    Centres centres = {fitting, all, .windows = windows / fitting->unexplained};
    equations_solve(*all, all, SHARED_PRIOR / centres.windows, centres.shared);
    for (size_t row = 0; row < frames->rows; row++)
        set_row(frames, row, centres.shared);
    if (isfinite(frames->prior) || frames->hints > FRAME_OWN_HINTS)
        crew_run(fitting->crew, PARTS, fit_rows, &centres);
}

/* In the walk's frame. */
static Frame frame_of(const Frames *frames, const FrameSample *sample)
{
    Guide guide = sample->guide;
    guide.walk = (Frame){0, 1};
    return frames_apply(frames, sample->row, &guide);
}

static void add_cues(const Frames *frames, FrameSample *sample, Sums *sums)
{
    Frame frame = frame_of(frames, sample);
    double size = log(fabs(sample->target - frame.centre) + ERROR_FLOOR * frame.scale) + LOG_ERROR_OFFSET;
    equations_add(&sums->equations, sample->guide.cues, size, 1);
}

static void fit_scales(const Fitting *fitting)
{
    Sums cues = sum_over(fitting, &fitting->fitted, FRAME_CUES, add_cues);
    Frames *frames = fitting->frames;
    memset(frames->cue_weights, 0, sizeof frames->cue_weights);
    equations_solve(cues.equations, &cues.equations, CUE_PRIOR / independent_windows(fitting->lessons) / 10,
                    frames->cue_weights);
}

/* First weighs the sample anew: against outliers among the values, and among the hints. */
static void add_hints(const Frames *frames, FrameSample *sample, Sums *sums)
{
    Frame frame = frame_of(frames, sample);
    double miss = fabs(sample->target - frame.centre) / frame.scale, reach = 0;
    for (size_t h = 0; h < FRAME_OWN_HINTS; h++)
        reach += sample->guide.hints[h] * sample->guide.hints[h];
    sample->weight = (float)(HUBER / fmax(miss, HUBER) / (1 + reach / FAR_HINTS));
    sums->misses += sample->weight * pow(sample->target - frame.centre, 2);
    sums->targets += sample->weight * pow(sample->target, 2);
    equations_add(&sums->equations, sample->guide.hints, sample->target, sample->weight);
}

static void add_miss(const Frames *frames, FrameSample *sample, Sums *sums)
{
    sums->misses += fmin(fabs(sample->target - frame_of(frames, sample).centre), 10);
}

static double choose_prior(const Fitting *fitting, const Equations *all)
{
    static const double priors[] = {INFINITY, 300, 100, 30, 10, 3};
    double best = DEFAULT_PRIOR, least = INFINITY;
    for (size_t p = 0; p < G_N_ELEMENTS(priors) && fitting->held.count > 0; p++) {
        fitting->frames->prior = priors[p];
        fit_centres(fitting, all);
        double misses = sum_over(fitting, &fitting->held, 0, add_miss).misses;
        if (misses < 0.998 * least) {
            best = priors[p];
            least = misses;
        }
    }
    return best;
}

bool frames_fit(Frames *frames, const Lessons *lessons, size_t most, double prior, uint64_t seed, Crew *crew,
                GError **error)
{
    *frames =
        (Frames){lessons->panel->track_count + 1, frames_hint_count(lessons->design), .prior = DEFAULT_PRIOR};
    if (!(frames->weights = TRY_NEW(float, (frames->rows * frames->hints), error)) ||
        !(frames->usual = TRY_NEW(double, frames->rows, error)))
        return false;
    for (size_t t = 0; t < lessons->count; t++)
        frames->usual[lessons->targets[t]->id] =
            usual_change(readings_of(lessons->panel, lessons->targets[t], lessons->splits[t] - 1));
    g_auto(Fitting) fitting = {frames, lessons, .crew = crew};
    if (!frame_samples_collect(&fitting.fitted, frames, lessons, false, most, seed, crew, error) ||
        !frame_samples_collect(&fitting.held, frames, lessons, true, most / HELD_OUT_SHARE, seed, crew,
                               error))
        return false;
    for (size_t round = 0; round < ROUNDS; round++) {
        Sums hints = sum_over(&fitting, &fitting.fitted, frames->hints, add_hints);
        fitting.unexplained = hints.targets > 0 ? CLAMP(hints.misses / hints.targets, 0.02, 1) : 1;
        if (round + 1 == ROUNDS)
            frames->prior = isnan(prior) ? choose_prior(&fitting, &hints.equations) : prior;
        fit_centres(&fitting, &hints.equations);
        fit_scales(&fitting);
    }
    return true;
}
