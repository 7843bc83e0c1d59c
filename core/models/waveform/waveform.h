/* WaveForM (Yang et al. 2023): all series together, band by band, over a learnt graph. */
#pragma once

#include "core/models/model.h"

extern const ModelKind waveform_kind;
