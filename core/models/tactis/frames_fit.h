/* Fits the regressions behind the frames, to windows as the network will see them. */
#pragma once

#include "core/models/tactis/lessons.h"

/* Fills zeroed frames from about `most` hidden values. `prior` is NaN to choose it on the held-out steps. */
bool frames_fit(Frames *frames, const Lessons *lessons, size_t most, double prior, uint64_t seed, Crew *crew,
                GError **error);
/* The memory that takes. */
double frames_fit_bytes(const WindowDesign *design, size_t series, size_t most);
