/* The marginal distributions: a token's code sets a deep sigmoidal flow, which is the distribution function
 * of its value. */
#pragma once

#include "core/tensor/layers.h"

typedef struct {
    size_t layers, units;
    size_t mlp_layers, mlp_width; /* hidden layers of the network that sets the flow */
} FlowShape;
