/* The loss that a stage of training lowers. */
#pragma once

#include "core/models/tactis/parts.h"
#include "core/tensor/training.h"

typedef struct {
    const Tactis *tactis;
    const Lessons *lessons; /* may be NULL for a tape that only measures */
    TactisStage stage;
    size_t windows; /* in a shard */
} Course;

/* The first four members of a shard's scene. */
Scene course_scene(const Course *course);
/* For Training.loss: the negative log-likelihood per hidden value. */
Tensor *course_loss(const void *course, Tape *tape, Shard shard);
