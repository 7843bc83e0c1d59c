/* Who attends to whom. The targets are the hidden tokens, group by group, and within a group in the copula's
 * order. A group's memory has a slot for each of its seen tokens, then one for each of its targets, and a
 * target attends to the slots before its own. */
#pragma once

#include "core/models/tactis/tokens.h"
#include "core/tensor/tape.h"

/* A guided copula's groups have this many series, as a bag has, so that attention meets no more when it
 * samples than when it learnt. They have no seen tokens. Otherwise a group is a window. */
enum { ROSTER_GROUP_SERIES = 16 };

typedef struct {
    size_t first_target, targets, first_slot, seen;
} RosterGroup;

/* Lives on the tape. While that measures, the arrays are NULL and the counts are the most that may come. */
typedef struct {
    RosterGroup *groups;
    uint32_t *targets, *slots; /* their tokens' numbers */
    size_t group_count, target_count, slot_count;
    size_t most_slots; /* of a group */
} Roster;

Roster roster_make(Tape *tape, const Tokens *tokens, bool guided);
