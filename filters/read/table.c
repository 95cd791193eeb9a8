#include "filters/read/readers.h"

extern const struct ff_reader ff_perf_data_reader;
extern const struct ff_reader ff_jfr_reader;
extern const struct ff_reader ff_pprof_reader;
extern const struct ff_reader ff_cpuprofile_reader;
extern const struct ff_reader ff_heapprofile_reader;
extern const struct ff_reader ff_speedscope_reader;
extern const struct ff_reader ff_chrome_trace_reader;
extern const struct ff_reader ff_firefox_reader;
extern const struct ff_reader ff_xctrace_reader;
extern const struct ff_reader ff_svg_reader;
extern const struct ff_reader ff_callgrind_reader;
extern const struct ff_reader ff_gperftools_reader;
extern const struct ff_reader ff_pprof_text_reader;
extern const struct ff_reader ff_jemalloc_reader;
extern const struct ff_reader ff_goroutines_reader;
extern const struct ff_reader ff_stackprof_reader;
extern const struct ff_reader ff_ghc_reader;
extern const struct ff_reader ff_safari_reader;
extern const struct ff_reader ff_pmcstat_reader;
extern const struct ff_reader ff_instruments_reader;
extern const struct ff_reader ff_v8_log_reader;
extern const struct ff_reader ff_perf_reader;
extern const struct ff_reader ff_sample_reader;
extern const struct ff_reader ff_vtune_reader;
extern const struct ff_reader ff_jstack_reader;
extern const struct ff_reader ff_gdb_reader;
extern const struct ff_reader ff_eu_stack_reader;
extern const struct ff_reader ff_bpftrace_reader;
extern const struct ff_reader ff_bcc_reader;
extern const struct ff_reader ff_stap_reader;
extern const struct ff_reader ff_dtrace_reader;
extern const struct ff_reader ff_folded_reader;
extern const struct ff_reader ff_diff_reader;

/* Among readers that are equally sure of an input, the first wins. */
const struct ff_reader *const ff_readers[] = {
    &ff_cpuprofile_reader,  &ff_heapprofile_reader, &ff_speedscope_reader, &ff_chrome_trace_reader,
    &ff_firefox_reader,     &ff_xctrace_reader,     &ff_svg_reader,        &ff_callgrind_reader,
    &ff_gperftools_reader,  &ff_pprof_text_reader,  &ff_jemalloc_reader,   &ff_goroutines_reader,
    &ff_stackprof_reader,   &ff_ghc_reader,         &ff_safari_reader,     &ff_pmcstat_reader,
    &ff_instruments_reader, &ff_v8_log_reader,      &ff_perf_reader,       &ff_sample_reader,
    &ff_vtune_reader,       &ff_jstack_reader,      &ff_gdb_reader,        &ff_eu_stack_reader,
    &ff_bpftrace_reader,    &ff_bcc_reader,         &ff_stap_reader,       &ff_dtrace_reader,
    &ff_folded_reader,      &ff_diff_reader,        &ff_perf_data_reader,  &ff_jfr_reader,
    &ff_pprof_reader,

};

const size_t ff_reader_count = FF_COUNT(ff_readers);
