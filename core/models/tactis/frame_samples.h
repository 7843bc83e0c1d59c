/* The hidden values that the frames are fitted to, from windows as the network will see them. */
#pragma once

#include "core/models/tactis/lessons.h"

/* A long span's values say much the same, so only this many are kept. */
enum { FRAME_SAMPLES_PER_WINDOW = 12 };

typedef struct {
    Guide guide;
    size_t row;
    float target, weight; /* the first in the walk's frame */
} FrameSample;

typedef struct {
    FrameSample *of; /* by row */
    size_t count;
} FrameSamples;

/* Fills zeroed samples with up to `most`. They do not depend on the crew. */
bool frame_samples_collect(FrameSamples *samples, const Frames *frames, const Lessons *lessons, bool held_out,
                           size_t most, uint64_t seed, Crew *crew, GError **error);
/* The memory that takes. */
double frame_samples_bytes(size_t most);
void frame_samples_clear(FrameSamples *samples);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FrameSamples, frame_samples_clear)
