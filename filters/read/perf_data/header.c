#include "filters/read/perf_data/header.h"

#include <stdio.h>
#include <sys/utsname.h>

#include "arch/arch.h"

enum { RECORD_ATTR = 64, RECORD_BUILD_ID = 67, RECORD_UPDATE = 78, RECORD_FEATURE = 80 };
enum { UPDATE_NAME = 2 };

enum feature {
    FEATURE_BUILD_IDS = 2,
    FEATURE_HOST = 3,
    FEATURE_RELEASE = 4,
    FEATURE_ARCH = 6,
    FEATURE_COMMAND = 11,
    FEATURE_EVENTS = 12,
    FEATURE_STAT = 19,
    FEATURE_DIRECTORY = 24,
    FEATURE_CLOCK = 29,
};

struct section {
    uint64_t offset, size;
};

struct file_header {
    uint64_t magic, size, attr_size;
    struct section attrs, data, unused;
    uint64_t features[4];
};

/* Past the end of `bytes`, these give zeros and empty text. */
static uint64_t take_number(struct ff_span *bytes, size_t size)
{
    uint64_t wide = 0;
    uint32_t narrow = 0;
    if (bytes->len >= size)
        memcpy(size == sizeof wide ? (void *)&wide : &narrow, bytes->ptr, size);
    *bytes = ff_span_from(*bytes, size);
    return wide | narrow;
}

static struct ff_span take_bytes(struct ff_span *bytes, uint64_t count)
{
    struct ff_span head = ff_span_head(*bytes, count);
    *bytes = ff_span_from(*bytes, count);
    return head;
}

static struct ff_span up_to_nul(struct ff_span text)
{
    return ff_span_head(text, ff_span_index(text, '\0'));
}

static struct ff_span take_text(struct ff_span *bytes)
{
    return up_to_nul(take_bytes(bytes, take_number(bytes, 4)));
}

static bool holds(const struct ff_perf_data_file *file, struct section section)
{
    return section.size <= file->size - FF_MIN(section.offset, file->size);
}

static struct section take_section(struct ff_span *table)
{
    struct section section = {.offset = take_number(table, 8)};
    section.size = take_number(table, 8);
    return section;
}

/* The event's name if the recording is cut off before perf's own name for it. */
static void guess_name(const struct perf_event_attr *attr, char *name, size_t size)
{
    static const char *const hardware[] = {"cycles",
                                           "instructions",
                                           "cache-references",
                                           "cache-misses",
                                           "branches",
                                           "branch-misses",
                                           "bus-cycles",
                                           "stalled-cycles-frontend",
                                           "stalled-cycles-backend",
                                           "ref-cycles"};
    static const char *const software[] = {
        "cpu-clock",    "task-clock",   "page-faults",      "context-switches", "cpu-migrations",
        "minor-faults", "major-faults", "alignment-faults", "emulation-faults"};
    uint32_t generic = (uint32_t)attr->config; /* the upper half names the kind of core */
    if (attr->type == PERF_TYPE_HARDWARE && generic < FF_COUNT(hardware))
        snprintf(name, size, "%s", hardware[generic]);
    else if (attr->type == PERF_TYPE_SOFTWARE && attr->config < FF_COUNT(software))
        snprintf(name, size, "%s", software[attr->config]);
    /* Of the outputs of BPF programs, only this one, before Linux 6.16, has no raw data. */
    else if (attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_BPF_OUTPUT &&
             !(attr->sample_type & PERF_SAMPLE_RAW))
        snprintf(name, size, "offcpu-time");
    else if (attr->type == PERF_TYPE_TRACEPOINT)
        snprintf(name, size, "tracepoint-%ju", (uintmax_t)attr->config);
    else
        snprintf(name, size, "event-%u-%#jx", attr->type, (uintmax_t)attr->config);
}

static bool check_arch(const struct ff_perf_data_header *header)
{
    return !header->unwinds || !header->arch[0] || ff_arch_named(ff_span_of(header->arch)) ||
           ff_fail(header->err,
                   "its stacks must be unwound from %s registers, and only x86_64 and aarch64 are "
                   "supported",
                   header->arch) ||
           ff_way_out(header->err, "on a machine of that kind, " FF_PERF_DATA_WAY_ROUND);
}

static bool add_event(struct ff_perf_data_header *header, struct ff_span bytes, struct ff_span ids)
{
    struct perf_event_attr attr = {0};
    char name[48];
    memcpy(&attr, bytes.ptr, FF_MIN(bytes.len, sizeof attr));
    guess_name(&attr, name, sizeof name);
    bool dummy = attr.type == PERF_TYPE_SOFTWARE && attr.config == PERF_COUNT_SW_DUMMY;
    uint32_t event = ff_perf_add_event(header->session, &attr, dummy ? NULL : name);
    if (event == FF_NONE)
        return ff_fail(header->err, "more events than the limit of 4,096") ||
               ff_way_out(header->err, "record fewer at a time");
    ff_perf_name_event(header->session, event, ff_span_of(name), header->wanted_event);
    while (ids.len >= sizeof(uint64_t))
        ff_perf_add_event_id(header->session, event, take_number(&ids, 8));
    /* An unfinished file does not name its processor. Of the two, only aarch64 has a register 30:
     * the link register, which perf always asks for. */
    if (!header->arch[0] && attr.sample_regs_user)
        ff_stacks_set_arch(header->stacks,
                           attr.sample_regs_user >> 30 & 1 ? &ff_arch_aarch64 : &ff_arch_x86_64);
    header->unwinds |= !dummy && (attr.sample_type & PERF_SAMPLE_STACK_USER);
    return check_arch(header);
}

static void take_event_names(struct ff_perf_data_header *header, struct ff_span bytes)
{
    uint64_t count = take_number(&bytes, 4), attr_size = take_number(&bytes, 4);
    for (uint32_t i = 0; i < count && bytes.len; i++) {
        take_bytes(&bytes, attr_size);
        uint64_t id_count = take_number(&bytes, 4);
        struct ff_span name = take_text(&bytes), ids = take_bytes(&bytes, id_count * 8);
        uint32_t event = ids.len ? ff_perf_event_with_id(header->session, take_number(&ids, 8)) : i;
        ff_perf_name_event(header->session, event == FF_NONE ? i : event, name,
                           header->wanted_event);
    }
}

/* Each is a record with a pid, 20 bytes of id, their number if `misc` says so, and a path. */
static void take_build_ids(struct ff_perf_data_header *header, struct ff_span bytes)
{
    enum { ID_AT = 12, ID_SIZE = 20, PATH_AT = 36, MISC_HAS_SIZE = 1 << 15 };
    while (bytes.len >= PATH_AT) {
        const struct ff_perf_record *record = (const void *)bytes.ptr;
        if (record->size < PATH_AT)
            break;
        struct ff_span entry = take_bytes(&bytes, record->size);
        struct ff_span id = {entry.ptr + ID_AT, ID_SIZE};
        struct ff_span path = up_to_nul(ff_span_from(entry, PATH_AT));
        if (record->misc & MISC_HAS_SIZE)
            id = ff_span_head(id, (uint8_t)id.ptr[ID_SIZE]);
        unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
        if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
            continue;
        ff_stacks_expect_build_id(header->stacks, path, id);
    }
}

/* Where the kernel has no build id, its host and release, which come in that order, show whether
 * /proc/kallsyms applies. */
static void take_machine(struct ff_perf_data_header *header, uint64_t feature, struct ff_span text)
{
    struct utsname here;
    if (!text.len || uname(&here) != 0)
        return;
    if (feature == FEATURE_HOST)
        header->other_host = !ff_span_is(text, here.nodename);
    else
        ff_stacks_doubt_kernel(header->stacks, !ff_span_is(text, here.release) ? FF_KERNEL_OTHER
                                               : header->other_host ? FF_KERNEL_SAME_RELEASE
                                                                    : FF_KERNEL_RUNNING);
}

/* One moment on the wall clock and on the samples' clock, which `perf record -k` notes. */
static void take_clock(struct ff_perf_data_header *header, struct ff_span bytes)
{
    bool known = bytes.len >= 24 && take_number(&bytes, 4) == 1;
    take_number(&bytes, 4);
    uint64_t wall = take_number(&bytes, 8), own = take_number(&bytes, 8);
    if (known)
        ff_stacks_set_clock(header->stacks, FF_CLOCK_WALL, (int64_t)(wall - own));
}

static void take_command(struct ff_buf *line, struct ff_span bytes)
{
    line->len = 0;
    for (uint64_t count = take_number(&bytes, 4); count && bytes.len; count--) {
        ff_buf_span(line, take_text(&bytes));
        ff_buf_byte(line, ' ');
    }
}

static bool take_feature(struct ff_perf_data_header *header, uint64_t feature, struct ff_span bytes)
{
    switch (feature) {
    case FEATURE_BUILD_IDS:
        take_build_ids(header, bytes);
        return true;
    case FEATURE_HOST:
        bytes = take_text(&bytes);
        header->host.len = 0;
        ff_buf_span(&header->host, bytes);
        take_machine(header, feature, bytes);
        return true;
    case FEATURE_COMMAND:
        take_command(&header->perf_command, bytes);
        return true;
    case FEATURE_RELEASE:
        take_machine(header, feature, take_text(&bytes));
        return true;
    case FEATURE_ARCH:
        bytes = take_text(&bytes);
        snprintf(header->arch, sizeof header->arch, "%.*s", FF_SHOW(bytes));
        if (bytes.len)
            ff_stacks_set_arch(header->stacks, ff_arch_named(bytes));
        return check_arch(header);
    case FEATURE_EVENTS:
        take_event_names(header, bytes);
        return true;
    case FEATURE_STAT:
        return ff_fail(header->err, "it holds the counts of `perf stat record`, not samples") ||
               ff_way_out(header->err, "record with `perf record -g`");
    case FEATURE_DIRECTORY:
        return ff_fail(header->err, "it is part of a directory from `perf record --threads`, which "
                                    "is not supported") ||
               ff_way_out(header->err, FF_PERF_DATA_WAY_ROUND);
    case FEATURE_CLOCK:
        take_clock(header, bytes);
        return true;
    default:
        return true;
    }
}

bool ff_perf_data_read_description(struct ff_perf_data_header *header,
                                   const struct ff_perf_record *record)
{
    struct ff_span whole = {(const char *)record, record->size};
    struct ff_span bytes = ff_span_from(whole, sizeof *record);
    if (record->type == RECORD_ATTR) {
        struct ff_span size_field = ff_span_from(bytes, offsetof(struct perf_event_attr, size));
        uint64_t size = take_number(&size_field, 4);
        struct ff_span attr = take_bytes(&bytes, size ? size : PERF_ATTR_SIZE_VER0);
        return add_event(header, attr, bytes);
    }
    if (record->type == RECORD_BUILD_ID)
        take_build_ids(header, whole);
    uint64_t kind = take_number(&bytes, 8);
    if (record->type == RECORD_UPDATE && kind == UPDATE_NAME) {
        uint32_t event = ff_perf_event_with_id(header->session, take_number(&bytes, 8));
        ff_perf_name_event(header->session, event, up_to_nul(bytes), header->wanted_event);
    }
    return record->type != RECORD_FEATURE || take_feature(header, kind, bytes);
}

static bool read_events(struct ff_perf_data_header *header, struct ff_perf_data_file *file,
                        const struct file_header *fields)
{
    struct ff_span table = ff_perf_data_file_part(file, fields->attrs.offset, fields->attrs.size),
                   ids;
    if (fields->attr_size < PERF_ATTR_SIZE_VER0 + sizeof(struct section) ||
        table.len != fields->attrs.size || table.len < fields->attr_size)
        return ff_fail(
                   header->err,
                   "offset %ju: the list of events is damaged or cut off, so no sample can be read",
                   (uintmax_t)fields->attrs.offset) ||
               ff_way_out(header->err, "copy or record the file again");
    /* Lists of ids do not overlap, which bounds the work on a damaged file. */
    for (size_t room = file->size; table.len >= fields->attr_size; room -= ids.len) {
        struct ff_span attr = take_bytes(&table, fields->attr_size - sizeof(struct section));
        struct section list = take_section(&table);
        ids = ff_perf_data_file_part(file, list.offset, FF_MIN(list.size, room));
        if (!add_event(header, attr, ids))
            return false;
    }
    return true;
}

bool ff_perf_data_read_sections(struct ff_perf_data_header *header, struct ff_perf_data_file *file)
{
    enum { FEATURE_COUNT = 256 };
    struct file_header fields = {0};
    struct ff_span bytes = ff_perf_data_file_part(file, 0, sizeof fields);
    if (bytes.len < sizeof fields)
        return ff_fail(header->err, "cut off within its header, at offset %zu", bytes.len) ||
               ff_way_out(header->err, "copy or record the file again");
    memcpy(&fields, bytes.ptr, sizeof fields);
    if (!read_events(header, file, &fields))
        return false;
    header->unfinished = !fields.data.size;
    header->cut = !holds(file, fields.data);
    header->start = FF_MIN(fields.data.offset, file->size);
    header->end = header->unfinished || header->cut ? file->size : header->start + fields.data.size;
    /* A table of sections follows the records, with an entry for each feature. */
    struct ff_span table =
        ff_perf_data_file_part(file, header->end, FEATURE_COUNT * sizeof(struct section));
    for (unsigned bit = 0; bit < FEATURE_COUNT && fields.size >= sizeof fields; bit++) {
        if (!(fields.features[bit / 64] >> (bit % 64) & 1))
            continue;
        bool listed = table.len >= sizeof(struct section);
        struct section section = take_section(&table);
        if (!listed || !holds(file, section)) {
            header->cut |= !header->unfinished;
            section.size = 0;
        }
        if (!take_feature(header, bit, ff_perf_data_file_part(file, section.offset, section.size)))
            return false;
    }
    return true;
}
