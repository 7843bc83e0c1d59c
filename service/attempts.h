/* Keeps work that kills the daemon, as by taking all its memory, from doing so at every start. While such
 * work runs, an empty file in the data directory counts the attempt by its size. The file outlives only a
 * crash, needs no room on the disk and is never synced. Safe on any thread. */
#pragma once

#include <stdint.h>

#include "core/base/error.h"

#define MOST_ATTEMPTS 3

typedef struct Attempts Attempts;

Attempts *attempts_new(const char *directory);
/* A clean stop forgets all counts, so that an operator's restart tries everything again. */
void attempts_free(Attempts *attempts);

typedef struct {
    Attempts *attempts;
    char *path;
} Attempt;

/* `work` and `id` name it. ERROR_DAMAGED if the daemon died in each of its last MOST_ATTEMPTS attempts.
 * Threads that do the same work at once make one attempt. */
bool attempt_begin(Attempt *attempt, Attempts *attempts, const char *work, int64_t id, GError **error);
/* The daemon survived, whatever the result. Does nothing to a zeroed Attempt. */
void attempt_end(Attempt *attempt);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Attempt, attempt_end)
