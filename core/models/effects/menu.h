/* The terms that are worth a trial. Private to this folder. */
#pragma once

#include "core/models/effects/terms.h"

#define OFFER_MOST_TERMS 8

/* Terms that are taken or left together. */
typedef struct {
    size_t count;
    EffectTerm terms[OFFER_MOST_TERMS];
} EffectOffer;

/* These append to an array of EffectOffer. The first two offer each covariate in its simple forms. */
void menu_of_known(const Rhythm *rhythm, const Panel *panel, GArray *offers);
void menu_of_past(const Rhythm *rhythm, const Panel *panel, GArray *offers);
/* For series of about so many steps. */
void menu_of_calendar(const Grid *grid, size_t steps, GArray *offers);
/* Finer forms of a known covariate's term that has been taken. */
void menu_of_refinements(const Rhythm *rhythm, const EffectTerm *taken, GArray *offers);
