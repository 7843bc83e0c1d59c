/* The smallest models of every kind, and the data that they are trained on and forecast from. */
#pragma once

#include "core/series/snapshot.h"

typedef enum { WORLD_HOURS, WORLD_COUNTS, WORLD_WARD, WORLD_COUNT } TinyWorld;

/* Made once, and never freed. */
const Snapshot *tiny_world(TinyWorld world);
/* Trains one, and gives its world in one byte, a zero, and its saved form without the checksum. */
GBytes *tiny_model_seed(const char *kind, TinyWorld world);
/* Adds those of every kind and family of learners, which takes seconds. */
void tiny_model_seeds(GPtrArray *seeds);
