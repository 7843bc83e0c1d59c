#include "core/models/effects/documents/readership.h"

#include <string.h>

#include "core/base/integers.h"
#include "core/base/memory.h"
#include "core/base/statistics.h"

enum { MOST_STEPS = 300000, LONGEST = 16384, ALWAYS_READ = 256, LEAST_STEPS = 12, LEAST_CYCLES = 6 };
enum { BLOCKS = 4 * DOCUMENT_FOLDS, FLOATS_PER_STEP = 3 + DOCUMENT_FITS, FIRST_STEPS = 8 };
#define FAST_RATE 0.25F
#define SLOW_RATE 0.04F
/* Of the size. A series that the terms explain in full must not outweigh all others. */
#define LEAST_UNIT 0.05F

/* `used` may be NULL. */
static void remove_season(const Reader *reader, const float *used, float *rows, size_t width)
{
    g_autofree float *mean = g_new(float, width);
    for (size_t place = 0; place < reader->season; place++) {
        float seen = 0;
        memset(mean, 0, width * sizeof *mean);
        for (size_t t = place; t < reader->count; t += reader->season) {
            if (used && used[t] == 0)
                continue;
            seen++;
            for (size_t k = 0; k < width; k++)
                mean[k] += rows[t * width + k];
        }
        for (size_t k = 0; k < width; k++)
            mean[k] /= MAX(seen, 1);
        for (size_t t = place; t < reader->count; t += reader->season)
            for (size_t k = 0; k < width; k++)
                rows[t * width + k] -= mean[k];
    }
}

void reader_filter_past(const Reader *reader, float *rows, size_t count, size_t width)
{
    g_autofree float *state = g_new0(float, ((3 + reader->echo) * width));
    float *last = state, *fast = state + width, *slow = state + 2 * width;
    const float *weights = reader->weights;
    unsigned mode = denormals_flush();
    for (size_t t = 0; t < count; t++) {
        float *row = rows + t * width, *echo = state + (3 + t % reader->echo) * width;
#pragma omp simd
        for (size_t k = 0; k < width; k++) {
            float value = row[k];
            row[k] -=
                weights[0] * last[k] + weights[1] * fast[k] + weights[2] * slow[k] + weights[3] * echo[k];
            fast[k] += FAST_RATE * (value - fast[k]);
            slow[k] += SLOW_RATE * (value - slow[k]);
            last[k] = echo[k] = value;
        }
    }
    denormals_restore(mode);
}

void reader_filter(const Reader *reader, float *rows, size_t width)
{
    remove_season(reader, NULL, rows, width);
    reader_filter_past(reader, rows, reader->count, width);
    remove_season(reader, NULL, rows, width);
}

/* Puts `rest` into `errors` without season or gaps, and starting near 0 as the filter does. */
static void level_out(Reader *reader)
{
    float *values = reader->errors, start = 0, seen = 0, level = 0;
    for (size_t t = 0; t < reader->count; t++) {
        reader->used[t] = !isnan(reader->rest[t]);
        values[t] = reader->used[t] > 0 ? reader->rest[t] : 0;
    }
    remove_season(reader, reader->used, values, 1);
    for (size_t t = 0; t < reader->count && seen < FIRST_STEPS; t++) {
        start += reader->used[t] * values[t];
        seen += reader->used[t];
    }
    for (size_t t = 0; t < reader->count; t++) {
        values[t] = reader->used[t] > 0 ? values[t] - start / seen : level;
        level += 0.5F * (values[t] - level);
        reader->used[t] = t < reader->echo ? 0 : reader->used[t];
    }
}

static void fit_filter(Reader *reader)
{
    enum { WIDTH = READER_SMOOTHERS + 1 };
    const float *values = reader->errors;
    g_autofree float *rows = g_new(float, (reader->count * WIDTH));
    float fast = 0, slow = 0;
    for (size_t t = 0; t < reader->count; t++) {
        float echo = t >= reader->echo ? values[t - reader->echo] : 0;
        memcpy(rows + t * WIDTH, (float[WIDTH]){t ? values[t - 1] : 0, fast, slow, echo, values[t]},
               WIDTH * sizeof *rows);
        fast += FAST_RATE * (values[t] - fast);
        slow += SLOW_RATE * (values[t] - slow);
    }
    remove_season(reader, reader->used, rows, WIDTH);
    size_t size = reader->echo > 1 ? READER_SMOOTHERS : READER_SMOOTHERS - 1;
    double matrix[READER_SMOOTHERS * READER_SMOOTHERS] = {0}, right[READER_SMOOTHERS] = {0};
    for (size_t t = 0; t < reader->count; t++) {
        const float *row = rows + t * WIDTH;
        for (size_t i = 0; i < size && reader->used[t] > 0; i++) {
            right[i] += (double)row[i] * row[READER_SMOOTHERS];
            for (size_t j = 0; j <= i; j++)
                matrix[i * size + j] += (double)row[i] * row[j];
        }
    }
    for (size_t i = 0; i < size; i++)
        matrix[i * size + i] *= 1 + 0.1 / (double)reader->count;
    solve_normal_equations(matrix, right, size);
    for (size_t i = 0; i < READER_SMOOTHERS; i++)
        reader->weights[i] = (float)right[i];
}

void reader_update(Reader *reader, bool refits)
{
    size_t count = reader->count;
    float *errors = reader->errors;
    level_out(reader);
    if (refits)
        fit_filter(reader);
    reader_filter_past(reader, errors, count, 1);
    remove_season(reader, reader->used, errors, 1);
    for (size_t t = 0; t < count; t++)
        errors[t] *= reader->used[t];
    if (refits)
        reader->unit = fmaxf(sqrtf(kernel_dot(errors, errors, count) / kernel_sum(reader->used, count)),
                             LEAST_UNIT * reader->size);
    for (size_t t = 0; t < count; t++)
        errors[t] /= reader->unit;
}

static size_t most_of_one(const FitShape *shape)
{
    return CLAMP(MOST_STEPS / MAX(shape->series, 1), ALWAYS_READ, LONGEST);
}

size_t readership_steps(const FitShape *shape)
{
    return MIN(shape->steps, shape->series * most_of_one(shape));
}

/* `reader` has its room. Returns whether it tells anything. */
static bool reader_start(Reader *reader, const FitShape *shape)
{
    const Track *track = reader->last.track;
    reader->season = reader->echo = 1;
    for (size_t s = 0; s < shape->season_count && reader->count >= LEAST_CYCLES * shape->seasons[s]; s++) {
        reader->season = shape->seasons[s];
        reader->echo = shape->seasons[0];
    }
    int64_t block = (int64_t)MAX(MIN(shape_steps_per_series(shape), most_of_one(shape)) / BLOCKS, 2);
    for (size_t t = 0; t < reader->count; t++) {
        int64_t step = reader->first + (int64_t)t;
        reader->rest[t] = (float)((track->values[step - track->first] - track->centre) / track->scale);
        reader->folds[t] = (uint8_t)floor_modulo(floor_divide(step, block), DOCUMENT_FOLDS);
    }
    reader_update(reader, true);
    reader->size = reader->unit;
    return reader->unit > 1e-5F && isfinite(reader->unit) &&
           kernel_sum(reader->used, reader->count) >= LEAST_STEPS;
}

bool readership_start(Readership *readership, const FitTask *task, GError **error)
{
    const Panel *panel = task->panel;
    size_t most = most_of_one(&task->shape), room = 0;
    for (size_t t = 0; t < panel->track_count; t++)
        room += panel_is_target(panel, &panel->tracks[t]) ? MIN(panel->tracks[t].length, most) : 0;
    *readership = (Readership){panel, TRY_NEW(Reader, panel->track_count, error), .season = 1,
                               .values = TRY_NEW(float, (room * FLOATS_PER_STEP), error),
                               .folds = TRY_NEW(uint8_t, room, error)};
    if (!readership->readers || !readership->values || !readership->folds)
        return false;
    for (size_t t = 0; t < panel->track_count; t++) {
        const Track *track = &panel->tracks[t];
        int64_t end = MIN(task->splits[t], track_end(track));
        size_t count = (size_t)CLAMP(end - track->first, 0, (int64_t)most);
        if (!panel_is_target(panel, track) || count < LEAST_STEPS)
            continue;
        float *values = readership->values + readership->steps * FLOATS_PER_STEP;
        Reader reader = {origin_at(panel, track, end - 1),
                         end - (int64_t)count,
                         count,
                         .rest = values,
                         .used = values + count,
                         .errors = values + 2 * count,
                         .scores = values + 3 * count,
                         .folds = readership->folds + readership->steps};
        if (!reader_start(&reader, &task->shape))
            continue;
        readership->readers[readership->count++] = reader;
        readership->steps += count;
        readership->longest = MAX(readership->longest, count);
        readership->season = MAX(readership->season, reader.season);
    }
    return true;
}

void readership_clear(Readership *readership)
{
    g_free(readership->readers);
    g_free(readership->values);
    g_free(readership->folds);
}
