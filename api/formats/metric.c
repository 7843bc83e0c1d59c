#include "api/formats/metric.h"

void metric_describe(Output *text, const char *name, const char *help)
{
    output_printf(text, "# HELP %s %s\n# TYPE %s %s\n", name, help, name,
                  g_str_has_suffix(name, "_total") ? "counter" : "gauge");
}

void metric_write(Output *text, const char *name, double value, const char *help)
{
    metric_describe(text, name, help);
    output_printf(text, "%s %.15g\n", name, value);
}
