#include "core/models/tactis/frames_fit.h"

#include <lapacke.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/memory.h"
#include "core/base/statistics.h"

enum { ROUNDS = 4, CHANGES_READ = 512, HELD_OUT_SHARE = 3, FROM_ONE_WINDOW = 12 };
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
    Guide guide;
    size_t row;
    float target, weight;
} Sample;

typedef struct {
    Sample *samples; /* by row */
    size_t count;
    double unexplained; /* the share of the targets' variance that the centres leave; priors matter less as it
                           falls */
} Samples;

static void samples_clear(Samples *samples)
{
    g_free(samples->samples);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Samples, samples_clear)

double frames_fit_bytes(const WindowDesign *design, size_t series, size_t most)
{
    return 1.5 * (double)(most + design->horizon) * sizeof(Sample) + (double)(series * sizeof(Guide));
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
    sort_doubles(changes, count);
    return count ? sorted_quantile(changes, count, 0.5) : 0;
}

static int compare_rows(const void *left, const void *right)
{
    const Sample *a = left, *b = right;
    return (a->row > b->row) - (a->row < b->row);
}

/* A long span's values say much the same, so only some are kept. */
static void keep_some(Samples *samples, size_t most, const Scene *scene, Random *random)
{
    size_t stride = (scene->size.span_tokens + FROM_ONE_WINDOW - 1) / FROM_ONE_WINDOW;
    for (size_t h = random_below(random, stride); h < scene->tokens.hidden_count && samples->count < most;
         h += stride) {
        const Guide *guide = &scene->guides[h];
        double target = (scene->marks[h].actual - guide->walk.centre) / guide->walk.scale;
        samples->samples[samples->count++] =
            (Sample){*guide, scene->marks[h].slot->track->id, (float)CLAMP(target, -1e4, 1e4), 1};
    }
}

static bool collect(Samples *samples, const Frames *frames, const Lessons *lessons, bool held_out,
                    size_t most, uint64_t seed, GError **error)
{
    Scene scene = {lessons->design, frames, lessons->panel,
                   .size = {1, 1, window_span_tokens(lessons->design)}};
    g_autofree char *memory = TRY_NEW(char, scene_measure(&scene), error);
    g_autofree Guide *guides = memory ? TRY_NEW(Guide, scene_capacity(scene.size), error) : NULL;
    if (!guides || !(samples->samples = TRY_NEW(Sample, most, error)))
        return false;
    scene.guides = guides;
    Random random = random_stream(seed, held_out);
    for (size_t w = 0; w < MIN(most, 8 * lessons_size(lessons, held_out)) && samples->count < most; w++) {
        Slot slot;
        scene_start(&scene, memory);
        lessons_draw(lessons, held_out, &random, &slot, &scene);
        keep_some(samples, most, &scene, &random);
    }
    qsort(samples->samples, samples->count, sizeof(Sample), compare_rows);
    return true;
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

static Equations hint_equations(const Frames *frames, const Sample *samples, size_t count)
{
    Equations equations = {.width = frames->hints};
    for (const Sample *sample = samples; sample < samples + count; sample++)
        equations_add(&equations, sample->guide.hints, sample->target, sample->weight);
    return equations;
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

static void fit_centres(Frames *frames, const Lessons *lessons, const Samples *fitted)
{
    const Sample *samples = fitted->samples;
    double shared[FRAME_MOST_HINTS] = {0}, own[FRAME_MOST_HINTS];
    double per_window = (double)MIN(lessons->design->horizon, FROM_ONE_WINDOW);
    double windows = fmin(independent_windows(lessons), 1 + (double)fitted->count / per_window);
    windows /= fitted->unexplained;
    Equations all = hint_equations(frames, samples, fitted->count);
    equations_solve(all, &all, SHARED_PRIOR / windows, shared);
    for (size_t row = 0; row < frames->rows; row++)
        set_row(frames, row, shared);
    bool differ = isfinite(frames->prior) || frames->hints > FRAME_OWN_HINTS;
    for (size_t first = 0, end = 0; first < fitted->count && differ; first = end) {
        while (end < fitted->count && samples[end].row == samples[first].row)
            end++;
        memcpy(own, shared, sizeof own);
        double share = (double)(end - first) / (double)fitted->count;
        fit_own(frames, hint_equations(frames, samples + first, end - first), all, share * windows, own);
        set_row(frames, samples[first].row, own);
    }
}

/* In the walk's frame. */
static Frame frame_of(const Frames *frames, const Sample *sample)
{
    Guide guide = sample->guide;
    guide.walk = (Frame){0, 1};
    return frames_apply(frames, sample->row, &guide);
}

static void fit_scales(Frames *frames, const Lessons *lessons, const Samples *fitted)
{
    Equations equations = {.width = FRAME_CUES};
    for (const Sample *sample = fitted->samples; sample < fitted->samples + fitted->count; sample++) {
        Frame frame = frame_of(frames, sample);
        double size = log(fabs(sample->target - frame.centre) + ERROR_FLOOR * frame.scale) + LOG_ERROR_OFFSET;
        equations_add(&equations, sample->guide.cues, size, 1);
    }
    memset(frames->cue_weights, 0, sizeof frames->cue_weights);
    equations_solve(equations, &equations, CUE_PRIOR / independent_windows(lessons) / 10,
                    frames->cue_weights);
}

/* Against outliers among the values, and among the hints. */
static void reweigh(const Frames *frames, Samples *fitted)
{
    double left = 0, whole = 0;
    for (Sample *sample = fitted->samples; sample < fitted->samples + fitted->count; sample++) {
        Frame frame = frame_of(frames, sample);
        double miss = fabs(sample->target - frame.centre) / frame.scale, reach = 0;
        for (size_t h = 0; h < FRAME_OWN_HINTS; h++)
            reach += sample->guide.hints[h] * sample->guide.hints[h];
        sample->weight = (float)(HUBER / fmax(miss, HUBER) / (1 + reach / FAR_HINTS));
        left += sample->weight * pow(sample->target - frame.centre, 2);
        whole += sample->weight * pow(sample->target, 2);
    }
    fitted->unexplained = whole > 0 ? CLAMP(left / whole, 0.02, 1) : 1;
}

static double mean_miss(const Frames *frames, const Samples *held)
{
    double sum = 0;
    for (const Sample *sample = held->samples; sample < held->samples + held->count; sample++)
        sum += fmin(fabs(sample->target - frame_of(frames, sample).centre), 10);
    return sum / (double)held->count;
}

static double choose_prior(Frames *frames, const Lessons *lessons, const Samples *fitted, const Samples *held)
{
    static const double priors[] = {INFINITY, 300, 100, 30, 10, 3};
    double best = DEFAULT_PRIOR, least = INFINITY;
    for (size_t p = 0; p < G_N_ELEMENTS(priors) && held->count > 0; p++) {
        frames->prior = priors[p];
        fit_centres(frames, lessons, fitted);
        double miss = mean_miss(frames, held);
        if (miss < 0.998 * least) {
            best = priors[p];
            least = miss;
        }
    }
    return best;
}

bool frames_fit(Frames *frames, const Lessons *lessons, size_t most, double prior, uint64_t seed,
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
    g_auto(Samples) fitted = {0}, held = {0};
    if (!collect(&fitted, frames, lessons, false, most, seed, error) ||
        !collect(&held, frames, lessons, true, most / HELD_OUT_SHARE, seed, error))
        return false;
    for (size_t round = 0; round < ROUNDS; round++) {
        reweigh(frames, &fitted);
        if (round + 1 == ROUNDS)
            frames->prior = isnan(prior) ? choose_prior(frames, lessons, &fitted, &held) : prior;
        fit_centres(frames, lessons, &fitted);
        fit_scales(frames, lessons, &fitted);
    }
    return true;
}
