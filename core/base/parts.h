/* Work that is cut into parts which another machine can do: the candidates of a blend, the folds of a
 * backtest, blocks of series. Without a Farm they run here, in order, and nothing is serialised. A part gives
 * the same result wherever it runs. Its bytes are for a process of the same release, and are never stored. */
#pragma once

#include "core/base/archive.h"
#include "core/base/error.h"
#include "core/base/work.h"

#define PARTS_MOST 64

typedef struct {
    const char *name; /* by which the other machine finds the type */
    size_t context_size;
    /* Leaves its result in the context, over what a failed run or load left, and touches no other part's. */
    bool (*run)(void *context, size_t index, const Work *work, GError **error);
    /* Saves all that `run` reads, or loads into a zeroed context what it reads for this index. */
    void (*transfer_input)(Archive *archive, void *context, size_t index);
    /* Saves what `run` left, or loads it in place of a run. */
    void (*transfer_result)(Archive *archive, void *context, size_t index);
    /* For a context that was loaded, also in part. */
    void (*clear)(void *context);
} PartType;

typedef struct {
    size_t count;
    double seconds[PARTS_MOST]; /* an estimate for each */
} PartCosts;

typedef struct {
    const PartType *type;
    void *context;
    PartCosts costs;
} PartSet;

/* Fails as the first of them does that fails here. */
bool parts_run(const PartSet *parts, const Work *work, GError **error);

/* What another machine needs to do any of them. NULL if memory ran out. */
GBytes *parts_save_input(const PartSet *parts);
/* False if the bytes are no such input. */
bool parts_read_costs(GBytes *input, PartCosts *costs);
/* Does one part, and returns its result or its failure as bytes. NULL if the input cannot be read, or memory
 * ran out, or the work was cancelled. `find` gives the type of a name, or NULL. */
GBytes *part_perform(const PartType *(*find)(const char *name), GBytes *input, size_t index,
                     const Work *work);
/* Takes such bytes in place of a run, and fails as that did. */
bool parts_take_result(const PartSet *parts, size_t index, GBytes *result, GError **error);

typedef enum {
    PART_RUN,    /* do the part yourself */
    PART_TAKE,   /* here is its result */
    PART_WAITED, /* others have all that are left */
    PART_ALONE,  /* the others are out of reach: do all that are left */
} PartTurnKind;

typedef struct {
    PartTurnKind kind;
    size_t index;
    GBytes *result;            /* the caller's */
    double seconds_done, loss; /* what others have done of the parts that they hold, by the estimates */
} PartTurn;

/* The other machines. It serves one thread, whose batches nest. */
struct Farm {
    /* Whether anyone is free to take work of this estimate. */
    bool (*wants)(Farm *farm, double seconds);
    /* Offers the parts from `first` on. Returns the batch, or 0 if it cannot. */
    int64_t (*open)(Farm *farm, GBytes *input, size_t first);
    /* Waits for a few milliseconds at most. */
    PartTurn (*next)(Farm *farm, int64_t batch);
    /* Withdraws whatever is left. */
    void (*close)(Farm *farm, int64_t batch);
};
