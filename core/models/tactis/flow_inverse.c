/* Quantiles of the flows, by Newton's method on the logit of F, which is nearly straight. A bracket catches
 * the steps that go astray. Each level starts from the quantile of the one before. */
#include "core/models/tactis/flow_block.h"
#include "core/tensor/fast_math.h"

enum {
    TRUSTED_STEPS = 8, /* after these, every other step halves the bracket */
    MOST_STEPS = 100,
};
#define TOLERANCE 2e-5F /* of the logit */
#define NARROWEST 2e-7F /* a bracket, relative to its place, that floats can hardly halve */
#define LEAST_MASS 1e-30F

typedef struct {
    Lanes lowest, highest; /* the levels that can be asked for */
    Lanes x, logit, run;   /* the last point evaluated, and dx / dlogit there */
    Lanes goal, low, high;
} Search;

VECTORISED static void read_point(Search *restrict search, const FlowBlock *restrict block)
{
    const FlowLayer *result = flow_block_result(block);
#pragma omp simd
    for (size_t i = 0; i < FLOW_LANES; i++) {
        float below = fast_log(result->below[i] + LEAST_MASS),
              above = fast_log(result->above[i] + LEAST_MASS);
        float log_run = below + above - block->log_density[i];
        search->logit[i] = below - above;
        search->run[i] = fast_exp(CLAMP(log_run, -60.0F, 60.0F));
    }
}

static void visit(Search *search, FlowBlock *block)
{
    flow_block_evaluate(block, search->x);
    read_point(search, block);
}

static void visit_all_at(Search *search, FlowBlock *block, float x)
{
#pragma omp simd
    for (size_t i = 0; i < FLOW_LANES; i++)
        search->x[i] = x;
    visit(search, block);
}

static void start(Search *search, FlowBlock *block)
{
    const float *levels = flow_block_result(block)->below;
    visit_all_at(search, block, -FLOW_REACH);
#pragma omp simd
    for (size_t i = 0; i < FLOW_LANES; i++) {
        search->lowest[i] = levels[i] + FLOW_MARGIN;
        search->low[i] = -FLOW_REACH;
    }
    visit_all_at(search, block, FLOW_REACH);
#pragma omp simd
    for (size_t i = 0; i < FLOW_LANES; i++)
        search->highest[i] = levels[i] - FLOW_MARGIN;
    visit_all_at(search, block, 0);
}

VECTORISED static void aim(Search *search, float level)
{
#pragma omp simd
    for (size_t i = 0; i < FLOW_LANES; i++) {
        float lowest = search->lowest[i], highest = search->highest[i];
        float inside = level < lowest ? lowest : level;
        inside = inside > highest ? highest : inside;
        inside = lowest < highest ? inside : (lowest + highest) / 2;
        search->goal[i] = fast_log((inside + LEAST_MASS) / (1 - inside + LEAST_MASS));
        search->high[i] = FLOW_REACH;
    }
}

/* Moves the first `count` lanes that have not arrived, and tells whether there were any. */
VECTORISED static bool advance(Search *search, bool halve, int count)
{
    int moving = 0;
#pragma omp simd reduction(| : moving)
    for (int i = 0; i < FLOW_LANES; i++) {
        float x = search->x[i], miss = search->goal[i] - search->logit[i];
        float low = search->low[i], high = search->high[i];
        low = miss > 0 ? x : low;
        high = miss > 0 ? high : x;
        float newton = x + miss * search->run[i];
        float next = ((newton > low) & (newton < high) & !halve) ? newton : (low + high) / 2;
        int moves = (i < count) & (fabsf(miss) > TOLERANCE) & (high - low > NARROWEST * fabsf(x));
        search->low[i] = low;
        search->high[i] = high;
        search->x[i] = moves ? next : x;
        moving |= moves;
    }
    return moving;
}

static void solve(Search *search, FlowBlock *block, float level)
{
    aim(search, level);
    for (size_t step = 0; step < MOST_STEPS; step++) {
        if (!advance(search, step >= TRUSTED_STEPS && step % 2 == 0, (int)block->count))
            return;
        visit(search, block);
    }
}

void flow_quantiles(FlowShape shape, const Tensor *settings, const double *levels, size_t level_count,
                    float *quantiles)
{
    FlowBlock block;
    Search search;
    for (size_t first = 0; first < settings->shape.inner; first += FLOW_LANES) {
        flow_block_load(&block, shape, settings, first);
        start(&search, &block);
        for (size_t q = 0; q < level_count; q++) {
            solve(&search, &block, (float)levels[q]);
            for (size_t i = 0; i < block.count; i++) {
                float *quantile = quantiles + (first + i) * level_count + q;
                *quantile = q > 0 ? MAX(search.x[i], quantile[-1]) : search.x[i];
            }
        }
    }
}
