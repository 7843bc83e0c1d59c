#include "core/models/tactis/course.h"

/* The width of the noise on a value, in its frame's scale. Without it, repeated values such as counts would
 * let the density grow without bound. */
#define JITTER 0.1F

Scene course_scene(const Course *course)
{
    const Tactis *tactis = course->tactis;
    return (Scene){&tactis->design, &tactis->frames, course->lessons ? course->lessons->panel : NULL,
                   .size = {course->windows, tactis->bag, window_span_tokens(&tactis->design)}};
}

static void shuffle(Random *random, uint32_t *tokens, size_t count)
{
    for (; count > 1; count--) {
        size_t other = random_below(random, count);
        uint32_t token = tokens[other];
        tokens[other] = tokens[count - 1];
        tokens[count - 1] = token;
    }
}

static void fill(const Course *course, Scene *scene, Shard shard)
{

    for (size_t w = 0; w < course->windows; w++) {
        Slot slots[LESSONS_MOST_BAG];
        size_t first = scene->tokens.hidden_count;
        lessons_draw(course->lessons, shard.held_out, &shard.random, slots, scene);
        if (course->stage == TACTIS_BOTH)
            shuffle(&shard.random, scene->hidden + first, scene->tokens.hidden_count - first);
    }
    /* The window's own scale is the larger, and so needs less. */
    float jitter = course->tactis->design.anchored ? JITTER : JITTER / 5;
    for (size_t h = 0; h < scene->tokens.hidden_count; h++)
        scene->values[scene->hidden[h]] += jitter * (float)(random_uniform(&shard.random) - 0.5);
}

Tensor *course_loss(const void *context, Tape *tape, Shard shard)
{
    const Course *course = context;
    Scene measured = course_scene(course);
    void *memory = TAPE_NEW(tape, char, scene_measure(&measured));
    /* The backward pass reads the tokens after this returns. */
    Scene *kept = TAPE_NEW(tape, Scene, 1), *scene = kept ? kept : &measured;
    if (kept) {
        *kept = measured;
        scene_start(scene, memory);
        fill(course, scene, shard);
    }
    float weight = 1 / (float)MAX(scene->tokens.hidden_count, 1);
    return tactis_network_loss(tape, &course->tactis->network, course->stage, &scene->tokens, weight);
}
