/* Why a model forecasts what it does: what a kind's `explain` is given, and how it answers. */
#pragma once

#include <jansson.h>

#include "core/series/panel.h"

/* One series informs another. Both are given by Track.id. */
typedef struct {
    size_t from, to;
    double weight;
    bool from_shared, to_shared; /* whether it is a covariate of all items, whose id is that of one copy */
} Link;

/* How much a model attends to a document in the forecast of one series. */
typedef struct {
    const Track *track;
    const Document *document;
    double weight;
} DocumentAttention;

/* One forecast that is to be explained. */
typedef struct {
    const double *point; /* [horizon] as `predict` gave it */
    json_t *entry;       /* a kind may add keys about this series, and must not keep it */
} Account;

/* Borrows all that it points to. */
typedef struct {
    const Panel *panel;
    const Origin *origins;   /* [count] */
    const Account *accounts; /* [count] */
    size_t count;
    size_t horizon, steps; /* the model's, and how many of them the reply shows */
    json_t *whole;         /* a kind may add keys about the whole model */
    GArray *links;         /* of Link: the model's graph, all of it whichever series are asked for */
    GArray *attention;     /* of DocumentAttention; NULL where nobody asks */
} Explanation;

/* A forecast's level and its parts must add up to its point forecast. The level comes first, and has no share
 * in the movement around it. A forecast that is given neither is told as its last value and the change. */
void explain_level(const Explanation *explanation, size_t position, double level);
/* Copies values[steps]. Returns the part, borrowed, to take more keys. Movements of one name add up to
 * one, as those of the channels of a field of categories should. */
json_t *explain_part(const Explanation *explanation, size_t position, const char *name, const double *values);
/* The part that takes a forecast from without[steps] to with[steps]. */
void explain_difference(const Explanation *explanation, size_t position, const char *name, const double *with,
                        const double *without);
/* Gives the newest value up to the origin as the level, and returns it. */
double explain_last_value(const Explanation *explanation, size_t position);
/* Tells point[steps] as that value and the change from it. */
void explain_change_as(const Explanation *explanation, size_t position, const char *name,
                       const double *point);

static inline void explain_change(const Explanation *explanation, size_t position, const double *point)
{
    explain_change_as(explanation, position, "change", point);
}

/* For a model that looks for links, so that the reply tells if it found none. */
static inline void explain_has_graph(const Explanation *explanation)
{
    json_object_set_new(explanation->whole, "graph", json_array());
}

static inline void explain_link(const Explanation *explanation, Link link)
{
    g_array_append_vals(explanation->links, &link, 1);
}

/* For a kind that attends to documents: the share, from 0 to 1, that one of the panel's has in this forecast.
 * Shares given for the same document add up. What each document does to the forecast is found outside the
 * kind, by asking `predict` without it. */
static inline void explain_attention(const Explanation *explanation, size_t position,
                                     const Document *document, double weight)
{
    DocumentAttention attention = {explanation->origins[position].track, document, weight};
    if (explanation->attention)
        g_array_append_vals(explanation->attention, &attention, 1);
}

/* Adds sentences to the summary, which opens with what the kind is and what it reads. */
void explain_in_words(const Explanation *explanation, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* For the callers of a kind: once all parts are in, this gives each its share. */
void explain_shares(json_t *entry);
/* A new array. */
json_t *numbers_to_json(const double *values, size_t count);
