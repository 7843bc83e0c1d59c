/* The attribute that is predicted, between its stored values and the numbers that learners take. */
#pragma once

#include "core/compose/spec.h"

#define LEAST_LABELS 10

/* Starts zeroed. */
typedef struct {
    char *name;
    char **classes;     /* [class_count] as text, in order; NULL-terminated */
    size_t class_count; /* 0 for a regression */
    bool numeric;       /* every class is a number */
    /* Of a regression. */
    double centre, scale;
    bool never_negative;
} Labelling;

/* Learns from the labels of the items that have one. A class of a single item is left out, with a line in the
 * array `warnings`. ERROR_UNPROCESSABLE, saying why, if they do not suit the spec's task. */
bool labelling_learn(Labelling *labelling, const Spec *spec, const Attribute *const *labels, size_t count,
                     json_t *warnings, GError **error);
void labelling_copy(Labelling *copy, const Labelling *labelling);
void labelling_clear(Labelling *labelling);

/* NaN for a class that was left out. */
double labelling_encode(const Labelling *labelling, const Attribute *label);
/* A regression's output in the label's own units. */
double labelling_decode(const Labelling *labelling, double output);
/* Whether the classes are 0 and 1. */
bool labelling_is_flag(const Labelling *labelling);
/* A new number or string. */
json_t *labelling_class_to_json(const Labelling *labelling, size_t position);
