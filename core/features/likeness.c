/* Each item's level is forecast by the others' levels, weighted by their likeness to it. The attributes'
 * weights are searched one at a time for the least ranked probability score, which is proper: it rewards a
 * narrow choice of items only as long as their levels still hold the item's own. */
#include "core/features/likeness.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/memory.h"
#include "core/base/order.h"
#include "core/base/random.h"

enum { MOST_ITEMS = 600, LEAST_ITEMS = 24, PASSES = 2 };
#define FURTHEST 3.0 /* deviations */
#define LIGHTEST 0.25
#define HEAVIEST 64

typedef struct {
    double level;
    AttributeRow attributes;
    uint64_t lot;
} Member;

typedef struct {
    Member *members; /* [count] by level */
    size_t count;
    float *distances, *gaps; /* [count][count] in all, and in the attribute at hand */
    float *shares;           /* [count] */
} Search;

static void search_clear(Search *search)
{
    g_free(search->members);
    g_free(search->distances);
    g_free(search->gaps);
    g_free(search->shares);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

static double gap_between(const Trait *trait, const Attribute *own, const Attribute *other)
{
    if (!own || !other)
        return own != NULL;
    if (own->category || other->category)
        return g_strcmp0(own->category, other->category) != 0;
    return fmin(fabs(own->number - other->number) / trait->scale, FURTHEST);
}

double likeness_distance(const Likeness *likeness, size_t target, AttributeRow item, AttributeRow other)
{
    const double *weights = likeness_weights(likeness, target);
    double distance = 0;
    for (size_t t = 0; t < likeness->traits.count; t++) {
        const Trait *trait = &likeness->traits.columns[t];
        if (weights[t] > 0)
            distance += weights[t] * gap_between(trait, attribute_find(item, trait->name),
                                                 attribute_find(other, trait->name));
    }
    return distance;
}

static void measure_gaps(Search *search, const Trait *trait)
{
    const Attribute *values[MOST_ITEMS];
    size_t count = search->count;
    for (size_t m = 0; m < count; m++)
        values[m] = attribute_find(search->members[m].attributes, trait->name);
    for (size_t own = 0; own < count; own++)
        for (size_t other = 0; other < count; other++)
            search->gaps[own * count + other] = (float)gap_between(trait, values[own], values[other]);
}

/* The score of one member, were the weight of the attribute at hand to grow by `change`. */
static double score_member(const Search *search, size_t own, float change)
{
    size_t count = search->count;
    float *shares = search->shares, nearest = INFINITY;
    for (size_t m = 0; m < count; m++) {
        shares[m] =
            m == own ? INFINITY : search->distances[own * count + m] + change * search->gaps[own * count + m];
        nearest = MIN(nearest, shares[m]);
    }
    double total = 0, below = 0, score = 0;
    for (size_t m = 0; m < count; m++)
        total += shares[m] = expf(MAX(nearest - shares[m], -50));
    for (size_t m = 0; m + 1 < count; m++) {
        below += shares[m];
        double miss = m >= own ? total - below : below;
        score += search->members[m].level < search->members[m + 1].level ? miss * miss : 0;
    }
    return score / (total * total);
}

static double score_change(const Search *search, double change)
{
    double score = 0;
    for (size_t own = 0; own < search->count; own++)
        score += score_member(search, own, (float)change);
    return score;
}

/* An attribute must gain a member's worth of the score, which one that tells nothing seldom does. */
static double choose_weight(Search *search, double current)
{
    double without = score_change(search, -current), least = without, best = 0;
    for (int doublings = 0; ldexp(LIGHTEST, doublings) <= HEAVIEST; doublings++) {
        double weight = ldexp(LIGHTEST, doublings), score = score_change(search, weight - current);
        if (score >= least)
            break;
        least = score;
        best = weight;
    }
    best = without - least > without / (double)search->count ? best : 0;
    for (size_t cell = 0; cell < search->count * search->count; cell++)
        search->distances[cell] += (float)(best - current) * search->gaps[cell];
    return best;
}

static int compare_lots(const void *left, const void *right)
{
    const Member *a = left, *b = right;
    return COMPARE(a->lot, b->lot);
}

static int compare_levels(const void *left, const void *right)
{
    const Member *a = left, *b = right;
    return COMPARE(a->level, b->level) ?: compare_lots(a, b);
}

static void draw_members(Search *search, const Panel *panel, size_t target, size_t most)
{
    search->count = 0;
    for (size_t i = 0; i < panel->item_count; i++) {
        const Track *track = panel_track(panel, i, target);
        if (track && panel->items[i].attributes.count)
            search->members[search->count++] =
                (Member){track->centre, panel->items[i].attributes, random_stream(0, i).state};
    }
    qsort(search->members, search->count, sizeof(Member), compare_lots);
    search->count = MIN(search->count, most);
    qsort(search->members, search->count, sizeof(Member), compare_levels);
    memset(search->distances, 0, search->count * search->count * sizeof(float));
}

static void learn_weights(Search *search, const Traits *traits, double *weights)
{
    for (size_t pass = 0; pass < PASSES && search->count > 2; pass++) {
        for (size_t t = 0; t < traits->count; t++) {
            measure_gaps(search, &traits->columns[t]);
            weights[t] = choose_weight(search, weights[t]);
        }
    }
}

bool likeness_learn(Likeness *likeness, const Panel *panel, GError **error)
{
    g_autofree AttributeRow *rows = TRY_NEW(AttributeRow, panel->item_count, error);
    size_t described = 0;
    for (size_t i = 0; rows && i < panel->item_count; i++)
        if (panel->items[i].attributes.count)
            rows[described++] = panel->items[i].attributes;
    if (described == 0)
        return rows != NULL;
    traits_learn(&likeness->traits, rows, described, NULL);
    likeness->targets = panel->layout->target_count;
    size_t searches = likeness->targets * likeness->traits.count;
    /* The work grows with the square of the members. Up to eight searches have them all. */
    size_t most = (size_t)CLAMP(MOST_ITEMS * sqrt(8 / (double)MAX(searches, 8)), LEAST_ITEMS, MOST_ITEMS);
    most = MIN(most, described);
    g_auto(Search) search = {.members = TRY_NEW(Member, described, error),
                             .distances = TRY_NEW(float, (most * most), error),
                             .gaps = TRY_NEW(float, (most * most), error),
                             .shares = TRY_NEW(float, most, error)};
    likeness->weights = TRY_NEW(double, searches, error);
    if (!search.members || !search.distances || !search.gaps || !search.shares || !likeness->weights)
        return false;
    for (size_t target = 0; target < likeness->targets; target++) {
        draw_members(&search, panel, target, most);
        learn_weights(&search, &likeness->traits, likeness->weights + target * likeness->traits.count);
    }
    return true;
}

void likeness_transfer(Archive *archive, Likeness *likeness)
{
    archive_size(archive, &likeness->targets, UINT32_MAX);
    traits_transfer(archive, &likeness->traits);
    ARCHIVE_ARRAY(archive, likeness->weights, likeness->targets * likeness->traits.count);
}

void likeness_clear(Likeness *likeness)
{
    traits_clear(&likeness->traits);
    g_free(likeness->weights);
    *likeness = (Likeness){0};
}
