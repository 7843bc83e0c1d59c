/* By how much a version's distributions are stretched about their medians, for what its live errors show. */
#pragma once

#include "core/models/marginal.h"

/* Leads are grouped as 1, 2 to 4, 5 to 16, 17 to 64, and the rest. */
#define WIDENING_GROUPS 5
#define WIDENING_NOTCHES_PER_DOUBLING 16

/* Zeroed, it changes nothing. Stored as it lies in memory. */
typedef struct {
    signed char notches[WIDENING_GROUPS];
} Widening;

/* Leads count from 1. */
size_t widening_group(size_t lead);
/* Between the middles of two groups it moves smoothly, so that a band has no stairs. */
double widening_factor(Widening widening, size_t lead);
void widening_apply(Widening widening, size_t lead, Bounds bounds, Marginal *marginal);
