/* The graph in an explanation. Private to core/compose. */
#pragma once

#include "core/compose/version/parts.h"

/* Names the explanation's links, if its model has a graph, and sorts them. The strongest become the `graph`
 * of the whole, and each entry gets all of its own as `informed_by`. */
void explanation_add_graph(const Explanation *explanation, const Version *version);
