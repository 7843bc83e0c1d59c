#include "core/models/tactis/scene.h"

#include <string.h>

enum {
    INPUT_SEEN,
    INPUT_VALUE,  /* in the window's frame; where none is seen, the centre of the token's own */
    INPUT_CHANGE, /* from the point before; where none is seen, how far the hints move the centre */
    INPUT_LEAN,
    INPUT_DISTANCE,
    INPUT_SCALE,
    INPUT_ROAMING,
    INPUT_CALM,
    INPUT_DRIFT,
    INPUT_OWN_COUNT,
};
enum { INPUTS_PER_SEASON = 2, INPUTS_PER_COVARIATE = 2 };

/* The share of a series' usual change below which no scale falls, however flat the history. */
#define LEAST_SCALE 0.05
/* What lies further out than this tells the network no more, and would swamp its batch. */
#define LARGEST_INPUT 8.0
#define LARGEST_VALUE 50.0

size_t scene_features(const WindowDesign *design)
{
    return INPUT_OWN_COUNT + INPUTS_PER_SEASON * design->season_count +
           INPUTS_PER_COVARIATE * design->covariates;
}

size_t scene_capacity(SceneSize size)
{
    return size.windows * size.series * size.span_tokens;
}

static void *carve(char *memory, size_t *used, size_t bytes)
{
    void *piece = memory ? memory + *used : NULL;
    *used += (bytes + sizeof(double) - 1) / sizeof(double) * sizeof(double);
    return piece;
}

static size_t trait_count(const Scene *scene)
{
    return scene->design->traits ? scene->design->traits->count : 0;
}

static size_t lay_out(Scene *scene, void *memory)
{
    SceneSize size = scene->size;
    size_t steps = scene->design->context + size.span_tokens, features = scene_features(scene->design);
    size_t count = size.windows * size.series * steps, used = 0;
    scene->marks = carve(memory, &used, scene_capacity(size) * sizeof(Mark));
    scene->hidden = carve(memory, &used, scene_capacity(size) * sizeof(uint32_t));
    scene->rows = carve(memory, &used, size.windows * size.series * sizeof(uint32_t));
    scene->traits = carve(memory, &used, size.windows * size.series * trait_count(scene) * sizeof(float));
    scene->roles = carve(memory, &used, count);
    scene->positions = carve(memory, &used, count * sizeof(float));
    scene->values = carve(memory, &used, count * sizeof(float));
    scene->inputs = carve(memory, &used, count * features * sizeof(float));
    scene->places = carve(memory, &used, steps * sizeof(int64_t));
    scene->outline_room =
        carve(memory, &used, outline_room(scene->design, size.span_tokens) * sizeof(double));
    scene->tokens = (Tokens){.series = size.series,
                             .steps = steps,
                             .features = features,
                             .rows = scene->rows,
                             .traits = scene->traits,
                             .roles = scene->roles,
                             .positions = scene->positions,
                             .inputs = scene->inputs,
                             .values = scene->values,
                             .hidden = scene->hidden};
    return used;
}

size_t scene_measure(Scene *scene)
{
    size_t bytes = lay_out(scene, NULL);
    scene->tokens.windows = scene->size.windows;
    scene->tokens.hidden_count = scene_capacity(scene->size);
    return bytes;
}

void scene_start(Scene *scene, void *memory)
{
    lay_out(scene, memory);
}

/* One slot on its way into tokens. */
typedef struct {
    Scene *scene;
    const Slot *slot;
    Span span;
    size_t first; /* token */
    Outline outline;
    Drivers drivers;
    float whole_inputs[INPUT_OWN_COUNT - INPUT_ROAMING]; /* those that hold for all its tokens */
} Row;

static size_t grid_places(const Row *row, int64_t *places)
{
    int64_t first = row->span.from - (int64_t)window_tokens_before(row->scene->design, row->span.side);
    for (size_t t = 0; t < row->scene->tokens.steps; t++)
        places[t] = first + (int64_t)t;
    return row->scene->tokens.steps;
}

/* What is asked, or else the span's readings, thinned evenly if they are too many. */
static size_t span_places(const Row *row, int64_t *places)
{
    const Slot *slot = row->slot;
    if (slot->asked_count > 0) {
        memcpy(places, slot->asked, slot->asked_count * sizeof *places);
        return slot->asked_count;
    }
    size_t first = readings_count_until(&slot->readings, row->span.from - 1), count = 0;
    size_t inside = readings_count_until(&slot->readings, row->span.to) - first;
    size_t kept = MIN(inside, row->scene->size.span_tokens);
    for (size_t k = 0; k < kept; k++) {
        int64_t place = readings_place(&slot->readings, first + k * inside / kept);
        if (place >= slot->scored_from || !hole_hides(&slot->hole, place))
            places[count++] = place;
    }
    return count;
}

/* Those of the span, merged with the seen points nearest to it. */
static size_t uneven_places(const Row *row, int64_t *places)
{
    const Outline *outline = &row->outline;
    size_t steps = row->scene->tokens.steps, context = row->scene->design->context, count = 0;
    int64_t *own = places + context, *own_end = own + span_places(row, own);
    size_t spare = steps - (size_t)(own_end - own), from = outline->near_from, to = outline->near_to;
    size_t excess = to - from - MIN(to - from, MIN(spare, context));
    from += row->span.side == SIDE_BEFORE ? excess : row->span.side == SIDE_BOTH ? excess / 2 : 0;
    to = from + MIN(to - from, context);
    while (from < to || own < own_end) {
        bool takes_seen = from < to && (own == own_end || outline->places[from] <= *own);
        int64_t place = takes_seen ? outline->places[from++] : *own++;
        if (count == 0 || place > places[count - 1])
            places[count++] = place;
    }
    return count;
}

static float bounded(double value, double most)
{
    return (float)CLAMP(value, -most, most);
}

static Frame window_frame(const Outline *outline)
{
    return (Frame){outline->level + outline->near_values.mean, outline->near_values.deviation};
}

static void fill_seen(const Row *row, size_t token, size_t point, float *inputs)
{
    const Outline *outline = &row->outline;
    double value = (outline->values[point] - outline->near_values.mean) / outline->near_values.deviation;
    double change = point > 0 ? outline_slope(outline, point - 1, point) / outline->near_unit : 0;
    inputs[INPUT_SEEN] = 1;
    inputs[INPUT_VALUE] = bounded(value, LARGEST_INPUT);
    inputs[INPUT_CHANGE] = bounded(change, LARGEST_INPUT);
    row->scene->roles[token] = TOKEN_SEEN;
    row->scene->values[token] = inputs[row->scene->design->anchored ? INPUT_CHANGE : INPUT_VALUE];
}

static void hide(const Row *row, size_t token, const Guide *guide, Mark mark)
{
    Scene *scene = row->scene;
    size_t number = scene->tokens.hidden_count++;
    scene->roles[token] = TOKEN_HIDDEN;
    scene->hidden[number] = (uint32_t)token;
    scene->marks[number] = mark;
    if (!isnan(mark.actual))
        scene->values[token] = bounded((mark.actual - mark.frame.centre) / mark.frame.scale, LARGEST_VALUE);
    if (scene->guides)
        scene->guides[number] = *guide;
}

/* The inputs do not tell a hidden token from a missing one, so what is asked changes no token's code. */
static void fill_unseen(const Row *row, size_t token, int64_t place, size_t next, bool asked, float *inputs)
{
    const Scene *scene = row->scene;
    const Slot *slot = row->slot;
    Guide guide;
    guide_make(&guide, &row->outline, &row->drivers, place, next);
    Frame own = frames_apply(scene->frames, slot->row, &guide), window = window_frame(&row->outline);
    inputs[INPUT_VALUE] = bounded((own.centre - window.centre) / window.scale, LARGEST_INPUT);
    inputs[INPUT_CHANGE] = bounded((own.centre - guide.walk.centre) / own.scale, LARGEST_INPUT);
    inputs[INPUT_LEAN] = (float)guide.lean;
    inputs[INPUT_DISTANCE] = guide.cues[CUE_DISTANCE] / 2;
    inputs[INPUT_SCALE] = bounded(logf((float)(own.scale / window.scale)), LARGEST_INPUT);
    scene->roles[token] = TOKEN_MISSING;

    bool scored = place >= MAX(slot->scored_from, row->span.from) && place <= row->span.to;
    double actual = scored ? readings_at(&slot->readings, place) : NAN;
    if (asked || !isnan(actual))
        hide(row, token, &guide,
             (Mark){slot, scene->design->anchored ? own : window, actual, guide.lean == 0});
}

static void fill_seasons(const Row *row, double position, float *inputs)
{
    const WindowDesign *design = row->scene->design;
    for (size_t s = 0; s < design->season_count; s++, inputs += INPUTS_PER_SEASON) {
        double angle = 2 * M_PI * (position + row->outline.phases[s]) / (double)design->seasons[s];
        sincosf((float)angle, inputs, inputs + 1);
    }
}

static void fill_covariates(const Row *row, const int64_t *places, size_t count)
{
    const Scene *scene = row->scene;
    const Layout *layout = scene->panel->layout;
    size_t features = scene->tokens.features, covariates = scene->design->covariates;
    for (size_t c = 0; c < covariates; c++) {
        size_t channel = layout->target_count + c;
        const Track *track = panel_track(scene->panel, row->slot->track->item, channel);
        int64_t until =
            layout_is_known(layout, channel) ? row->slot->known_until : row->slot->covariates_until;
        Readings readings = readings_of(scene->panel, track, until);
        float *inputs = scene->inputs + (row->first + 1) * features - INPUTS_PER_COVARIATE * (covariates - c);
        for (size_t t = 0; t < count && places[t] <= until; t++, inputs += features) {
            double value = readings_at(&readings, places[t]);
            inputs[0] = !isnan(value);
            inputs[1] = isnan(value) ? 0 : bounded((value - track->centre) / track->scale, LARGEST_INPUT);
        }
    }
}

static void fill_row(const Row *row)
{
    Scene *scene = row->scene;
    const Outline *outline = &row->outline;
    const Slot *slot = row->slot;
    int64_t *places = scene->places;
    size_t count = scene->design->irregular ? uneven_places(row, places) : grid_places(row, places);
    size_t next = times_count_until(outline->places, outline->count, places[0] - 1), asked = 0;
    double before = (double)window_tokens_before(scene->design, row->span.side);
    for (size_t t = 0, token = row->first; t < count; t++, token++) {
        float *inputs = scene->inputs + token * scene->tokens.features;
        double position = outline_position(outline, places[t]);
        while (next < outline->count && outline->places[next] < places[t])
            next++;
        bool is_asked = asked < slot->asked_count && slot->asked[asked] == places[t];
        asked += is_asked;
        if (!is_asked && next < outline->count && outline->places[next] == places[t])
            fill_seen(row, token, next, inputs);
        else
            fill_unseen(row, token, places[t], next, is_asked, inputs);
        memcpy(inputs + INPUT_ROAMING, row->whole_inputs, sizeof row->whole_inputs);
        fill_seasons(row, position, inputs + INPUT_OWN_COUNT);
        scene->positions[token] = (float)(position + before);
    }
    fill_covariates(row, places, count);
}

static void add_slot(Scene *scene, Span span, const Slot *slot, size_t first)
{
    Row row = {scene, slot, span, .first = first};
    const Outline *outline = &row.outline;
    double usual = frames_usual(scene->frames, slot);
    if (!outline_around(&row.outline, scene->design, scene->panel, slot, span, scene->size.span_tokens,
                        LEAST_SCALE * usual, scene->outline_room))
        return;
    drivers_find(&row.drivers, scene->panel, slot, outline, usual);
    row.whole_inputs[0] = bounded(log(outline->near_deviation / outline->near_unit), LARGEST_INPUT);
    row.whole_inputs[1] = bounded(log(outline->far_unit / outline->near_unit), LARGEST_INPUT);
    row.whole_inputs[2] = bounded(outline->far_slope / outline->far_unit, LARGEST_INPUT);
    fill_row(&row);
}

static void fill_traits(const Scene *scene, const Slot *slots, size_t count)
{
    size_t series = scene->tokens.series, width = trait_count(scene);
    float *encoded = scene->traits + scene->tokens.windows * series * width;
    for (size_t s = 0; width && s < series; s++)
        traits_encode(scene->design->traits,
                      s < count ? scene->panel->items[slots[s].track->item].attributes : (AttributeRow){0},
                      encoded + s * width);
}

void scene_add(Scene *scene, Span span, const Slot *slots, size_t count)
{
    Tokens *tokens = &scene->tokens;
    size_t first = tokens_count(tokens), size = tokens_per_window(tokens);
    fill_traits(scene, slots, count);
    uint32_t *rows = scene->rows + tokens->windows++ * tokens->series;
    memset(scene->roles + first, TOKEN_PADDING, size);
    memset(scene->positions + first, 0, size * sizeof(float));
    memset(scene->values + first, 0, size * sizeof(float));
    memset(scene->inputs + first * tokens->features, 0, size * tokens->features * sizeof(float));
    for (size_t s = 0; s < tokens->series; s++)
        rows[s] = s < count ? (uint32_t)slots[s].row : 0;
    for (size_t s = 0; s < count; s++)
        add_slot(scene, span, &slots[s], first + s * tokens->steps);
}
