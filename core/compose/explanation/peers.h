/* Why a new item is forecast as it is. Private to core/compose. */
#pragma once

#include "core/compose/forecast/mixture.h"

/* Gives the entry its mean at places[steps], the items that it comes from, and what made them alike. */
bool explanation_add_peers(json_t *entry, const PeerForecasts *peers, const Newcomer *newcomer,
                           const int64_t *places, size_t steps, GError **error);
