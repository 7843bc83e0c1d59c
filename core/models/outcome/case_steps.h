/* A case's series as a network reads them: on a few equal steps that end where the case does. */
#pragma once

#include "core/base/random.h"
#include "core/models/outcome/field_choice.h"

enum { CASE_MOST_STEPS = 48, CASE_MOST_FIELDS = 128 };

/* Starts zeroed. */
typedef struct {
    FieldChoice choice;
    size_t steps;
    double length; /* of a step */
    double slack;  /* a point this much too late for a step still belongs to it, as months differ in length */
} CaseSteps;

/* Steps that cover most cases, and are no shorter than the spacing of their points. No value is read. */
bool case_steps_choose(CaseSteps *plan, const Cases *cases, size_t most_steps, GError **error);
void case_steps_transfer(Archive *archive, CaseSteps *plan, size_t fields);

/* Each side of the median has its own spread, which evens out a skewed field. */
typedef struct {
    double centre, below, above; /* the spreads are 0 for a field that had no point */
} FieldScale;

/* Fills scales[plan->choice.count] from the cases at these positions. */
void case_steps_learn(const CaseSteps *plan, const Cases *cases, const size_t *positions, size_t count,
                      FieldScale *scales);

/* The scaled mean of a field's points in a step, in fixed point. */
typedef int16_t StepValue;

static inline size_t case_steps_size(const CaseSteps *plan)
{
    return plan->steps * plan->choice.count;
}

/* Fills out[steps][fields]. The first step also stands for all that came before it. */
void case_steps_lay(const CaseSteps *plan, const FieldScale *scales, const Case *of, StepValue *out);

/* A step's inputs are one block over the fields for each of these, and then the step's position. */
enum {
    STEP_VALUE,    /* the last so far, or 0 */
    STEP_DISTANCE, /* of that from the median, since too low and too high often mean the same */
    STEP_SEEN,     /* whether the step has a point */
    STEP_FRESH,    /* falls from 1 toward 0 with the time since the last point */
    STEP_BLOCKS,
};

static inline size_t case_steps_inputs(size_t fields)
{
    return STEP_BLOCKS * fields + 1;
}

/* What training hides of a case, so that the network leans on no single field or point. */
typedef struct {
    float fields, points; /* shares */
    Random *random;       /* may be NULL if both are 0 */
} Hiding;

/* Writes the inputs of step t at out + t * stride. */
void case_steps_expand(const CaseSteps *plan, const StepValue *values, Hiding hiding, float *out,
                       size_t stride);
