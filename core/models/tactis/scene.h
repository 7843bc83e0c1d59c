/* Turns windows of series into the network's tokens. A scene is for one thread. */
#pragma once

#include "core/models/tactis/frames.h"
#include "core/models/tactis/tokens.h"

typedef struct {
    size_t windows, series, span_tokens;
} SceneSize;

/* A hidden token. */
typedef struct {
    const Slot *slot; /* valid as long as the caller keeps its slots */
    Frame frame;
    double actual; /* NaN in a request */
    bool between;  /* it has seen points on both sides */
} Mark;

typedef struct {
    const WindowDesign *design;
    const Frames *frames;
    const Panel *panel;
    SceneSize size;
    Tokens tokens; /* of the windows added so far, which are hidden slot by slot, in order of place */
    Mark *marks;   /* [tokens.hidden_count] */
    Guide *guides; /* the same, if the caller provides it */
    /* Behind `tokens`: */
    uint32_t *rows, *hidden;
    uint8_t *roles;
    float *positions, *inputs, *values, *traits;
    int64_t *places;
    double *outline_room;
} Scene;

size_t scene_features(const WindowDesign *design);
/* The most hidden tokens. */
size_t scene_capacity(SceneSize size);
/* Sets the sizes of a scene's tokens to their largest, for a tape to measure. Returns the bytes that it
 * needs. */
size_t scene_measure(Scene *scene);
/* Empties a scene whose first four members are set, and puts it on that many bytes. */
void scene_start(Scene *scene, void *memory);

/* Adds a window of up to size.series slots. One with too few seen points becomes padding, and has no hidden
 * tokens.
 */
void scene_add(Scene *scene, Span span, const Slot *slots, size_t count);
