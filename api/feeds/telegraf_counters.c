#include "api/feeds/telegraf_counters.h"

#include "api/feeds/remote_write.h"

#define PREFIXES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* How the keys of counters begin, in the usual inputs. No other key of these is one: mem's swap_total is a
 * size. */
static const struct {
    const char *measurement;
    const char *const *prefixes;
} inputs[] = {
    {"cpu", PREFIXES("time_")},
    {"disk", PREFIXES(NULL)},
    {"diskio", PREFIXES("read", "write", "io_time", "weighted_io_time", "merged_")},
    {"docker_container_blkio", PREFIXES("io_service_bytes_", "io_serviced_")},
    {"docker_container_cpu", PREFIXES("throttling_", "usage_in_", "usage_system", "usage_total")},
    {"docker_container_net", PREFIXES("rx_", "tx_")},
    {"kernel",
     PREFIXES("context_switches", "interrupts", "processes_forked", "disk_pages_", "ksm_full_scans")},
    {"mem", PREFIXES(NULL)},
    {"net", PREFIXES("bytes_", "packets_", "err_", "drop_")},
    {"nginx", PREFIXES("accepts", "handled", "requests")},
    {"pressure", PREFIXES("total")},
    {"swap", PREFIXES("in", "out")},
};

static bool begins_with_any(LabelText key, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (key.length >= strlen(*prefixes) && memcmp(key.text, *prefixes, strlen(*prefixes)) == 0)
            return true;
    return false;
}

FedKind telegraf_declared_kind(LabelText key)
{
    if (label_text_is(key, "counter"))
        return FED_DECLARED_COUNTER;
    return label_text_is(key, "gauge") ? FED_DECLARED_GAUGE : 0;
}

FedKind telegraf_field_kind(LabelText measurement, LabelText key, LabelText field)
{
    if (label_text_is(measurement, "prometheus"))
        return remote_write_kind_by_name(field);
    for (size_t i = 0; i < G_N_ELEMENTS(inputs); i++)
        if (measurement.text[0] == inputs[i].measurement[0] &&
            label_text_is(measurement, inputs[i].measurement))
            return begins_with_any(key, inputs[i].prefixes) ? FED_NAMED_AS_COUNTER : FED_PLAIN;
    /* These totals are mostly sizes, and a count or a sum is mostly that of one interval. */
    bool is_size = label_text_is(key, "total") || label_text_ends_in(key, "memory_total");
    return label_text_ends_in(field, "_total") && !is_size ? FED_NAMED_AS_COUNTER : FED_PLAIN;
}
