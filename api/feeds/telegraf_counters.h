/* Line protocol does not say which fields are counters, so they are told by Telegraf's names. */
#pragma once

#include "api/feeds/batch.h"

/* `field` is the name that the measurement and the key make together. */
FedKind telegraf_field_kind(LabelText measurement, LabelText key, LabelText field);

/* Its prometheus input may send a metric's type as the only key of a line. 0 for any other key. */
FedKind telegraf_declared_kind(LabelText key);
