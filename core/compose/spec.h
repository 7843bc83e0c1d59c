/* A model's standing order, as the user stated it. What was left out is resolved against the data at each
 * training (see plan.h), so a spec can be checked without a dataset. Immutable once parsed. */
#pragma once

#include "core/models/model.h"
#include "core/series/where.h"

typedef struct {
    bool stated;  /* otherwise it is chosen per series */
    double value; /* infinite where the user lifted it with null */
} Bound;

/* With nothing set, the model is trained only on request. */
typedef struct {
    int64_t every;       /* microseconds; 0 for none */
    int at_minute;       /* of the day, in the dataset's zone; -1 for none */
    size_t after_points; /* 0 for none */
    bool needs_new_data; /* `every` and `at` pass when nothing was written since the last training */
    bool on_drift;
} Retrain;

typedef enum { SPEC_FORECAST, SPEC_CLASSIFY, SPEC_REGRESS } SpecTask;

typedef struct Spec {
    char *dataset;
    Where where;
    char *label;           /* NULL for a forecast */
    char **ignore;         /* fields and attributes that an outcome does not read; NULL where not stated */
    const ModelKind *kind; /* of an outcome, only a name and parameters */
    double params[MODEL_MAX_PARAMS];
    Period horizon;
    Period lookback, validation, frequency; /* a count of 0 where not stated */
    bool irregular; /* `frequency` is then not stated, unless a backtest fixes the step for its folds */
    char **targets, **past, **known; /* NULL-terminated; NULL where not stated */
    SpecTask task;
    bool documents;
    bool has_skip_closed, skip_closed; /* although `frequency` is stated */
    bool has_issue_lag;
    Period issue_lag;
    bool has_absent, absent_is_zero;
    bool has_aggregate;
    Aggregate aggregate;
    json_t *transform; /* as written; NULL where not stated */
    Bound min, max;
    char *train_until; /* as written; NULL where not stated */
    bool refit;
    Retrain retrain;
    double budget_seconds;
    uint64_t seed;
    const struct Spec *whole; /* borrowed: the spec that a backtest adapted for its folds; never stored */
    const Grid *fold_grid;    /* borrowed: the grid with closed time that a backtest fixes; never stored */
    int halvings;             /* of the time that fitting plans for: see plan_within; never stored */
    bool hurries;             /* see spec_hurry; never stored */
} Spec;

/* ERROR_INVALID names the key at fault. */
Spec *spec_parse(const json_t *json, GError **error);
void spec_free(Spec *spec);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spec, spec_free)

/* A new object in canonical form, with the defaults that do not depend on data filled in. It parses back to
 * the same spec, and two specs are the same exactly when these are json_equal. */
json_t *spec_to_json(const Spec *spec);

/* Makes a training plan only as much work as someone would wait for: a few hundredths of a second for a short
 * series, growing with the data to a few seconds. The budget stays the hard stop. */
static inline void spec_hurry(Spec *spec)
{
    spec->hurries = true;
}

/* The names of the Aggregate values, NULL-terminated. */
extern const char *const aggregate_names[];
/* The same by `absent_is_zero`. */
extern const char *const absent_names[];
/* A new integer for steps, or a string for a duration. */
json_t *period_to_json(Period period);
