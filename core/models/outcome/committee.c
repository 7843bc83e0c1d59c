/* Running and storing a committee. */
#include "core/models/outcome/committee.h"

#include "core/base/crew_try.h"
#include "core/base/integers.h"
#include "core/models/outcome/params.h"

enum { CHUNK_CASES = 256, PASS_CASES = 8 };

typedef struct {
    const Committee *committee;
    const Cases *cases;
    const uint8_t *folds;
    float *outputs;
} Sitting;

/* Some cases that a member reads together. */
typedef struct {
    const size_t *positions;
    size_t count;
    StepValue (*values)[CASE_MOST_STEPS * CASE_MOST_FIELDS];
} Pass;

static void run_copy(const Sitting *sitting, const CaseNetwork *member, size_t copy, Tape *tape, Pass pass)
{
    tape_start(tape, member->weights[copy].block.data);
    CaseBatch batch = case_network_batch(tape, member, pass.count);
    size_t inputs = batch.steps->shape.inner, width = member->design.outputs;
    for (size_t s = 0; !tape_is_measuring(tape) && s < pass.count; s++) {
        case_steps_expand(&sitting->committee->plan, pass.values[s], (Hiding){0},
                          batch.steps->value + s * inputs, pass.count * inputs);
        traits_encode(&member->traits, sitting->cases->cases[pass.positions[s]].attributes,
                      batch.traits->value + s * member->traits.count);
    }
    const Tensor *outputs = case_network_apply(tape, member, batch);
    float share = 1 / (float)(member->copies * (sitting->folds ? 1 : sitting->committee->count));
    for (size_t s = 0; !tape_is_measuring(tape) && s < pass.count; s++)
        kernel_add_scaled(sitting->outputs + pass.positions[s] * width, outputs->value + s * width, share,
                          width);
}

static void run_pass(const Sitting *sitting, const CaseNetwork *member, Tape *tape, const size_t *positions,
                     size_t count)
{
    StepValue values[PASS_CASES][CASE_MOST_STEPS * CASE_MOST_FIELDS];
    for (size_t s = 0; s < count; s++)
        case_steps_lay(&sitting->committee->plan, member->scales, &sitting->cases->cases[positions[s]],
                       values[s]);
    for (size_t copy = 0; copy < member->copies; copy++)
        run_copy(sitting, member, copy, tape, (Pass){positions, count, values});
}

static bool run_member(const Sitting *sitting, const CaseNetwork *member, const size_t *positions,
                       size_t count, GError **error)
{
    g_auto(Tape) tape;
    tape_init(&tape, member->weights);
    /* A shorter pass may take more steps at a time, and so more memory. */
    run_copy(sitting, member, 0, &tape, (Pass){positions, .count = MIN(count, PASS_CASES)});
    run_copy(sitting, member, 0, &tape, (Pass){positions, .count = (count - 1) % PASS_CASES + 1});
    if (!tape_reserve(&tape, error))
        return false;
    unsigned mode = denormals_flush();
    for (size_t first = 0; first < count; first += PASS_CASES)
        run_pass(sitting, member, &tape, positions + first, MIN(count - first, PASS_CASES));
    denormals_restore(mode);
    return true;
}

static bool run_chunk(void *context, size_t chunk, GError **error)
{
    const Sitting *sitting = context;
    size_t first = chunk * CHUNK_CASES, end = MIN(first + CHUNK_CASES, sitting->cases->count);
    for (size_t m = 0; m < sitting->committee->count; m++) {
        size_t positions[CHUNK_CASES], count = 0;
        for (size_t k = first; k < end; k++)
            if (!sitting->folds || sitting->folds[k] == m)
                positions[count++] = k;
        if (count && !run_member(sitting, &sitting->committee->members[m], positions, count, error))
            return false;
    }
    return true;
}

bool committee_run(const Committee *committee, const Cases *cases, const uint8_t *folds, Crew *crew,
                   float *outputs, GError **error)
{
    size_t width = committee->design.outputs;
    for (size_t k = 0; k < cases->count * width; k++)
        outputs[k] = folds && folds[k / width] >= committee->count ? NAN : 0;
    return crew_try(crew, ceil_divide(cases->count, CHUNK_CASES), run_chunk,
                    &(Sitting){committee, cases, folds, outputs}, error);
}

void committee_report(const Committee *committee, json_t *report)
{
    CaseDesign design = committee->design;
    json_object_update_new(report, json_pack("{ss ss sI sI sI}", "encoder", sequence_cell_names[design.cell],
                                             "pooling", sequence_pooling_names[design.pooling], "units",
                                             (json_int_t)design.units, "steps_read",
                                             (json_int_t)committee->plan.steps, "training_steps",
                                             (json_int_t)committee->steps_taken));
}

static void design_transfer(Archive *archive, CaseDesign *design)
{
    ARCHIVE_ENUM(archive, design->role, CASE_AUTOENCODER);
    ARCHIVE_ENUM(archive, design->cell, SEQUENCE_CNN_LSTM);
    ARCHIVE_ENUM(archive, design->pooling, POOL_ATTENTION);
    archive_positive(archive, &design->units, CASE_MOST_UNITS);
    archive_positive(archive, &design->outputs, UINT16_MAX);
    archive_bool(archive, &design->regresses);
}

void committee_transfer(Archive *archive, Committee *committee, size_t fields)
{
    design_transfer(archive, &committee->design);
    case_steps_transfer(archive, &committee->plan, fields);
    archive_size(archive, &committee->steps_taken, INT32_MAX);
    archive_size(archive, &committee->count, OUTCOME_MOST_FOLDS);
    if (archive->loading)
        committee->members = g_new0(CaseNetwork, committee->count);
    for (size_t m = 0; m < committee->count && archive_ok(archive); m++) {
        if (archive->loading)
            committee->members[m].design = committee->design;
        case_network_transfer(archive, &committee->members[m], &committee->plan);
    }
}

void committee_clear(void *state)
{
    Committee *committee = state;
    for (size_t m = 0; m < committee->count; m++)
        case_network_clear(&committee->members[m]);
    g_free(committee->members);
    g_free(committee->plan.choice.fields);
    *committee = (Committee){0};
}
