/* Keeps models in step with their datasets' embeddings. */
#pragma once

#include "service/state.h"

/* Whether the job had better not start yet, as documents that it would read are being embedded. Needs the
 * service's lock. */
bool reembedding_holds(const Job *job);
/* For the scheduler: queues one training of each model whose active version was trained on other embeddings
 * than its dataset's, or went without some that have come since. */
void reembedding_retrain(Service *service);
