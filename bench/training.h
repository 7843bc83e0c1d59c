/* What the parts of training_speed share. A task is a JSON object of sizes, from training_race.py. */
#pragma once

#include <jansson.h>

#include "core/tensor/training.h"

enum { BATCH = 32, SHARD_SAMPLES = BATCH / ADAM_SHARDS };

typedef struct {
    const json_t *task;
    Crew *crew;
    double seconds; /* to go on for, roughly */
    double speed;   /* the result: samples a second */
    double flops;   /* of a sample's products, by the tape's estimate */
    size_t weights; /* how many the network has */
} Timing;

/* 0 if the task does not give it. */
static inline size_t task_size(const Timing *timing, const char *name)
{
    return (size_t)json_integer_value(json_object_get(timing->task, name));
}

static inline bool task_is(const Timing *timing, const char *name, const char *value)
{
    return g_strcmp0(json_string_value(json_object_get(timing->task, name)), value) == 0;
}

double seconds_since(gint64 start);
/* `training` needs no steps, rate or crew. */
bool time_training(Timing *timing, Training training, GError **error);

bool time_mixer(Timing *timing, GError **error);
bool time_recurrent(Timing *timing, GError **error);
bool time_tactis(Timing *timing, GError **error);
bool time_waveform(Timing *timing, GError **error);
