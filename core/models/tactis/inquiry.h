/* A question on its way to an answer: first the marginals, then the draws. Private to this folder. */
#pragma once

#include "core/models/tactis/parts.h"

typedef struct {
    const Tactis *tactis;
    const Panel *panel;
    const Question *question;
    Answer *answer;
    size_t target_count;
    const Track **targets; /* [target_count] in the panel's order, which cohorts follow */
    size_t *ranks;         /* [panel->track_count] a target's position among those */
    int64_t *places;       /* [question->count] of the unknowns */
    Side *sides;           /* [question->count] where each has seen points of its own series */
} Inquiry;

/* The most that a request may take, in seconds on one modest core. */
#define INQUIRY_MOST_SECONDS 60.0

/* Unknowns [first, first + count), all of one series. */
typedef struct {
    size_t first, count, rank;
} Run;

/* A window that a request runs through the network. */
typedef struct {
    Scene scene;
    Slot *slots;
    char *memory;
} Sitting;

/* The window of the runs, which ascend by rank, together with the other series of the ranks [from, to). */
bool sitting_start(Sitting *sitting, const Inquiry *inquiry, Span span, const Run *runs, size_t run_count,
                   size_t from, size_t to, GError **error);
void sitting_clear(Sitting *sitting);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sitting, sitting_clear)
/* Fills unknowns[tokens.hidden_count] with the number of each hidden token's unknown. */
void sitting_list_unknowns(const Sitting *sitting, const Inquiry *inquiry, size_t *unknowns);

/* An estimate for encoding a window once. */
double inquiry_encoding_seconds(const Inquiry *inquiry, size_t series, size_t span_tokens);

bool inquiry_find_marginals(const Inquiry *inquiry, GError **error);
bool inquiry_draw(const Inquiry *inquiry, GError **error);

bool tactis_infer(const Tactis *tactis, const Panel *panel, const Question *question, Answer *answer,
                  GError **error);
