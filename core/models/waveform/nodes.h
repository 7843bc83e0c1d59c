/* Which of a panel's tracks are the nodes of a graph. A covariate that all items share is in the panel once
 * for each of them, and is one node. */
#pragma once

#include "core/models/waveform/cohort.h"

/* The ids of all nodes, ascending. For g_free. */
size_t *wave_nodes_list(const FitTask *task, size_t *count, GError **error);
/* Makes ids[count] of the training panel the cohort's nodes. */
void wave_nodes_adopt(Cohort *cohort, const Panel *panel, const size_t *ids, size_t count);
/* The node of this series, or SIZE_MAX. */
size_t wave_node_of(const Cohort *cohort, size_t id);
bool wave_node_is_shared(const Cohort *cohort, size_t node);
/* Sets tracks[node] for the nodes that the panel has. Some point into copies[cohort->shared_count]. */
void wave_nodes_find(const Cohort *cohort, const Panel *panel, const Track **tracks, Track *copies);
