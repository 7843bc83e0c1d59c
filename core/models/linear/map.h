/* A fitted linear map and how series pass through it. Private to this folder. */
#pragma once

#include "core/models/linear/ridge.h"
#include "core/models/model.h"

enum { LINEAR_PENALTY, LINEAR_ANCHOR, LINEAR_LOG };

typedef struct {
    size_t lookback, horizon;
    size_t season; /* for filling gaps */
    bool logs;
    Anchor anchor;
    double penalty;
    double *weights; /* [lookback + 1][horizon], as ridge_solve gives them */
} LinearMap;

/* Some origins' inputs, ready to be multiplied by weights. */
typedef struct {
    const Origin *origins;
    size_t count;
    double *features; /* [count][lookback + 1] */
    double *means;    /* [count] */
    size_t *present;  /* [count] inputs that were not missing; 0 if they have no logarithms */
} LinearInputs;

bool linear_inputs_read(LinearInputs *inputs, const LinearMap *map, const Panel *panel, const Origin *origins,
                        size_t count, GError **error);
void linear_inputs_clear(LinearInputs *inputs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LinearInputs, linear_inputs_clear)

/* Fills mean[count][horizon]. */
void linear_map_apply(const LinearMap *map, const LinearInputs *inputs, double *mean);
/* The moments of every target's windows before its split, each series scaled so that all count alike. */
bool linear_map_moments(const LinearMap *map, const FitTask *task, Moments *moments, GError **error);

/* Chooses the settings that the task leaves open on its held-out steps, and fits the weights. */
bool linear_map_search(LinearMap *map, const FitTask *task, GError **error);
