/* The calls into XGBoost that booster.c and grower.c share. Private to this folder. */
#pragma once

#include <xgboost/c_api.h>

#include "core/models/boosted/booster.h"

typedef struct {
    const char *name;
    double value;
} XgbSetting;

typedef enum { XGB_MARGINS = 1, XGB_CONTRIBUTIONS = 2 } XgbOutput;

bool xgb_succeeds(int status, GError **error);
/* A matrix to grow trees on. It does not borrow the examples. */
bool xgb_bin(const Examples *examples, unsigned bins, DMatrixHandle *matrix, GError **error);
/* For the calling thread alone. `more` ends with a NULL name. */
bool xgb_configure(BoosterHandle booster, const Boosting *boosting, unsigned bins, const XgbSetting *more,
                   GError **error);
/* XGBoost keeps each matrix's margins, and adds only the new trees. Valid until the next call. */
const float *xgb_predict(BoosterHandle booster, DMatrixHandle matrix, XgbOutput type, GError **error);
