/* Estimates one form's gains, damping, and first level and slope. */
#pragma once

#include "core/models/ets/recursion.h"

typedef struct {
    double params[ETS_PARAMS];
    double deviance; /* as errors_deviance; infinite if the form cannot describe the series */
} Estimate;

/* The series is framed. `near` is NULL, or an estimate with the same trend and season, to start from. */
Estimate estimate_form(const Form *form, Stretch series, const Estimate *near);
/* How many numbers the form takes from the data, the variance included. */
double form_freedom(const Form *form);
