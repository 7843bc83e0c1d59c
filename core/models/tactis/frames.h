/* The centre and scale in which a hidden value is shown to its flow. The papers use the window's mean and
 * deviation for every token, which leaves the network to learn that the next value lies near the last. An
 * anchored frame starts from the line between the token's seen neighbours and the seasonal profile, and adds
 * a regression on a few hints, so that the network has only what is left to learn. A frame depends on seen
 * values alone, so the likelihood stays exact. */
#pragma once

#include "core/models/tactis/outline.h"

enum {
    FRAME_OWN_HINTS = 8,
    FRAME_MOST_COVARIATES = 12, /* known covariates beyond these reach only the network */
    FRAME_MOST_HINTS = FRAME_OWN_HINTS + 2 * FRAME_MOST_COVARIATES,
};

/* What the logarithm of a scale is regressed on. Sizes enter as their logarithms. */
enum {
    CUE_CONSTANT,
    CUE_DISTANCE, /* from the seen points */
    CUE_ROAMING,  /* the window's deviation over its mean change */
    CUE_ROAMING_DISTANCE,
    CUE_CALM, /* the lookback's mean change over the window's */
    CUE_BETWEEN,
    CUE_BETWEEN_DISTANCE,
    CUE_UNINFORMED, /* the share of the known covariates that are missing */
    CUE_UNINFORMED_DISTANCE,
    FRAME_CUES
};

typedef struct {
    double centre, scale;
} Frame;

/* What the frame of one token is made from. */
typedef struct {
    Frame walk;                    /* the frame that a random walk would have */
    float hints[FRAME_MOST_HINTS]; /* where else the value might lie, in that frame */
    float cues[FRAME_CUES];        /* of how far off it may be */
    /* A token further from the seen points than any in training gets the cues of the furthest there. This is
     * the logarithm of how many times further it is. */
    float excess;
    float
        least_scale; /* in the walk's frame: a level that moved in a long gap may have done so at any time */
    int lean;        /* 1 after all seen points, -1 before them, 0 between */
} Guide;

/* What was learnt. Row `rows - 1` serves the series that training did not see. */
typedef struct {
    size_t rows, hints;
    float *weights; /* [rows][hints] */
    double *usual;  /* [rows] each series' usual change; 0 where there is none */
    double cue_weights[FRAME_CUES];
    double prior; /* how many windows of its own a series needs to half leave the weights that all share */
} Frames;

size_t frames_hint_count(const WindowDesign *design);
void frames_transfer(Archive *archive, Frames *frames, const WindowDesign *design);
void frames_clear(Frames *frames);

/* The series' usual change over a step; positive. */
double frames_usual(const Frames *frames, const Slot *slot);

/* A series' known covariates, in units of its usual change. */
typedef struct {
    size_t count;
    Readings readings[FRAME_MOST_COVARIATES];
    double factors[FRAME_MOST_COVARIATES], near_means[FRAME_MOST_COVARIATES];
} Drivers;

void drivers_find(Drivers *drivers, const Panel *panel, const Slot *slot, const Outline *outline,
                  double usual);
/* `next` is the outline's first point after `place`, or its count. */
void guide_make(Guide *guide, const Outline *outline, const Drivers *drivers, int64_t place, size_t next);
Frame frames_apply(const Frames *frames, size_t row, const Guide *guide);
