/* A small network of waveform with a linear path, on a tape, fed with noise. */
#pragma once

#include "core/models/waveform/network.h"

enum { SAMPLES = 3, SERIES = 5, LOOKBACK = 6, HORIZON = 4, MOST_POSITIONS = 24, MOST_CHANNELS = 16 };

typedef struct {
    WaveNetwork network;
    Tape tape;
    size_t series;
    bool alone, centred;
    Dense map; /* of the linear path */
    Tensor *inputs[WAVE_MOST_BANDS], *outputs[WAVE_MOST_BANDS];
} WaveRig;

WaveShape wave_rig_shape(WaveGraphKind graph, bool joint_norm);
void wave_rig_declare(WaveRig *rig, WaveShape shape);
void wave_rig_reserve(WaveRig *rig);
/* Declares, draws and reserves. No parameter is left at a value that could hide a fault. */
void wave_rig_init(WaveRig *rig, WaveShape shape);
void wave_rig_clear(WaveRig *rig);

/* On a pass that the caller has started. Sets the inputs and the outputs. */
Tensor *wave_rig_loss(WaveRig *rig);
void wave_rig_predict(WaveRig *rig);
