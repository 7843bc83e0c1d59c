/* Finds the few documents that matter among the many of a step, whose sum would drown them. Private to this
 * folder. */
#pragma once

#include "core/models/effects/documents/trial.h"

/* Makes a trial one of a topic, or improves one that is: the documents that score highest, or lowest, and go
 * with the errors give a new direction, which picks them out better, and so on in turn. */
void term_trial_fit_topic(TermTrial *trial);
