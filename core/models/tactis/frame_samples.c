#include "core/models/tactis/frame_samples.h"

#include <stdlib.h>

#include "core/base/crew_try.h"
#include "core/base/memory.h"
#include "core/base/order.h"

/* Windows are picked in turn, a round at a time, and then read by the crew. */
enum { WINDOWS_PER_TASK = 32, WINDOWS_PER_ROUND = 16 * WINDOWS_PER_TASK };

typedef struct {
    Slot slot;
    Span span;
    size_t first_kept; /* among its hidden values */
    size_t count;
    FrameSample samples[FRAME_SAMPLES_PER_WINDOW];
} Pick;

typedef struct {
    Scene scene; /* with its first four members set */
    size_t stride;
    Pick *picks;
    size_t count;
} Round;

double frame_samples_bytes(size_t most)
{
    return (double)most * sizeof(FrameSample) + WINDOWS_PER_ROUND * sizeof(Pick);
}

static void keep_some(Pick *pick, const Scene *scene, size_t stride)
{
    pick->count = 0;
    for (size_t h = pick->first_kept; h < scene->tokens.hidden_count; h += stride) {
        const Guide *guide = &scene->guides[h];
        double target = (scene->marks[h].actual - guide->walk.centre) / guide->walk.scale;
        g_assert(pick->count < FRAME_SAMPLES_PER_WINDOW);
        pick->samples[pick->count++] =
            (FrameSample){*guide, pick->slot.track->id, (float)CLAMP(target, -1e4, 1e4), 1};
    }
}

static bool read_windows(void *context, size_t task, GError **error)
{
    const Round *round = context;
    Scene scene = round->scene;
    g_autofree char *memory = TRY_NEW(char, scene_measure(&scene), error);
    g_autofree Guide *guides = memory ? TRY_NEW(Guide, scene_capacity(scene.size), error) : NULL;
    if (!guides)
        return false;
    scene.guides = guides;
    for (size_t w = task * WINDOWS_PER_TASK; w < MIN((task + 1) * WINDOWS_PER_TASK, round->count); w++) {
        Pick *pick = &round->picks[w];
        scene_start(&scene, memory);
        scene_add(&scene, pick->span, &pick->slot, 1);
        keep_some(pick, &scene, round->stride);
    }
    return true;
}

static int compare_rows(const void *left, const void *right)
{
    const FrameSample *a = left, *b = right;
    return COMPARE(a->row, b->row);
}

bool frame_samples_collect(FrameSamples *samples, const Frames *frames, const Lessons *lessons, bool held_out,
                           size_t most, uint64_t seed, Crew *crew, GError **error)
{
    size_t tokens = window_span_tokens(lessons->design);
    g_autofree Pick *picks = TRY_NEW(Pick, WINDOWS_PER_ROUND, error);
    if (!picks || !(samples->of = TRY_NEW(FrameSample, most, error)))
        return false;
    Round round = {{lessons->design, frames, lessons->panel, .size = {1, 1, tokens}},
                   (tokens + FRAME_SAMPLES_PER_WINDOW - 1) / FRAME_SAMPLES_PER_WINDOW,
                   .picks = picks};
    Random random = random_stream(seed, held_out);
    size_t windows = MIN(most, 8 * lessons_size(lessons, held_out));
    for (; windows > 0 && samples->count < most; windows -= round.count) {
        round.count = MIN(windows, WINDOWS_PER_ROUND);
        for (Pick *pick = picks; pick < picks + round.count; pick++) {
            lessons_pick(lessons, held_out, &random, &pick->slot, 1, &pick->span);
            pick->first_kept = random_below(&random, round.stride);
        }
        if (!crew_try(crew, (round.count + WINDOWS_PER_TASK - 1) / WINDOWS_PER_TASK, read_windows, &round,
                      error))
            return false;
        for (const Pick *pick = picks; pick < picks + round.count; pick++)
            for (size_t k = 0; k < pick->count && samples->count < most; k++)
                samples->of[samples->count++] = pick->samples[k];
    }
    qsort(samples->of, samples->count, sizeof(FrameSample), compare_rows);
    return true;
}

void frame_samples_clear(FrameSamples *samples)
{
    g_free(samples->of);
}
