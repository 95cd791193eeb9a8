#include "render/color/palette.h"

#include <unistd.h>

#include "analysis/waiting.h"
#include "profile/kind.h"
#include "profile/used.h"

/* A run of colours between two ends, as lightness, chroma and hue on the light theme. */
struct family {
    double from[3], to[3];
};

static const struct family flame = {{0.735, 0.155, 27}, {0.885, 0.135, 90}};
static const struct family ember = {{0.755, 0.145, 33}, {0.860, 0.130, 78}};
static const struct family memory = {{0.860, 0.150, 135}, {0.760, 0.115, 200}};
static const struct family waiting = {{0.820, 0.080, 245}, {0.725, 0.125, 285}};
static const struct family red = {{0.705, 0.170, 20}, {0.800, 0.115, 30}};
static const struct family green = {{0.775, 0.120, 156}, {0.875, 0.110, 134}};
static const struct family blue = {{0.725, 0.125, 264}, {0.825, 0.085, 248}};
static const struct family aqua = {{0.800, 0.080, 212}, {0.880, 0.062, 196}};
static const struct family yellow = {{0.835, 0.145, 90}, {0.915, 0.130, 101}};
static const struct family purple = {{0.760, 0.105, 298}, {0.840, 0.080, 312}};
static const struct family orange = {{0.750, 0.160, 54}, {0.835, 0.130, 68}};
static const struct family pink = {{0.765, 0.135, 350}, {0.850, 0.085, 358}};
static const struct family slate = {{0.810, 0.025, 260}, {0.860, 0.020, 260}};
static const struct family grey = {{0.850, 0, 0}, {0.880, 0, 0}};
static const struct family off_cpu = {{0.800, 0.075, 225}, {0.885, 0.050, 250}};
static const struct family off_cpu_kernel = {{0.705, 0.110, 272}, {0.775, 0.095, 288}};
static const struct family stone = {{0.830, 0.010, 70}, {0.885, 0.008, 80}};

static ff_color shade(const struct ff_palette *palette, const struct family *family, double along,
                      double lift)
{
    double c[3];
    for (int i = 0; i < 3; i++)
        c[i] = family->from[i] + (family->to[i] - family->from[i]) * along;
    /* On a dark page pale fills glare, and grey ones most of all. */
    if (palette->theme.dark)
        c[0] -= c[1] < 0.04 ? 0.37 : 0.055;
    return ff_oklch(c[0] + lift, c[1], c[2]);
}

enum ff_kind ff_frame_kind(const struct ff_profile *profile, ff_frame_id frame)
{
    struct ff_span name = ff_frame_name(profile, frame);
    enum ff_kind marked = ff_take_kind_suffix(&name);
    return marked ? marked : profile->frames.items[frame].kind;
}

static struct ff_span package_of(const struct ff_profile *profile, ff_frame_id frame)
{
    const struct ff_frame *known = &profile->frames.items[frame];
    if (known->kind == FF_KIND_PROCESS || known->kind == FF_KIND_SYNTHETIC)
        return FF_SPAN("");
    if (ff_frame_kind(profile, frame) == FF_KIND_KERNEL)
        return FF_SPAN("kernel");
    struct ff_span name = ff_frame_name(profile, frame);
    /* A package ends before a capital, as in Java, or else at the first dot after its path. */
    size_t end = 0;
    for (size_t i = 0; i + 1 < name.len; i++) {
        char c = name.ptr[i], next = name.ptr[i + 1];
        bool divides = c == '/' || c == '.';
        if (c == '`' || c == '!' || (!end && c == ':' && next == ':') ||
            (divides && next >= 'A' && next <= 'Z'))
            return ff_span_head(name, i);
        if (c == '/' || (c == '.' && (!end || name.ptr[end] == '/')))
            end = i;
        else if (!ff_is_word(c) && c != '-' && !divides)
            break;
    }
    return ff_span_head(name, end);
}

struct ff_span ff_frame_module(const struct ff_profile *profile, ff_frame_id frame)
{
    ff_str module = profile->frames.items[frame].module;
    return module ? ff_span_basename(ff_string(profile, module)) : package_of(profile, frame);
}

static struct ff_span group_of(const struct ff_palette *palette, ff_frame_id frame)
{
    return (palette->by_package ? package_of : ff_frame_module)(palette->profile, frame);
}

static const struct family *kind_family(const struct ff_palette *palette, enum ff_kind kind)
{
    static const struct family *const families[FF_KIND_COUNT] = {
        [FF_KIND_UNKNOWN] = &stone, [FF_KIND_NATIVE] = &ember,       [FF_KIND_KERNEL] = &blue,
        [FF_KIND_JIT] = &green,     [FF_KIND_INTERPRETED] = &purple, [FF_KIND_INLINED] = &aqua,
        [FF_KIND_PROCESS] = &slate, [FF_KIND_SYNTHETIC] = &stone,
    };
    /* Folded text marks every kind but native. */
    return !kind && !palette->has_native ? &ember : families[kind];
}

static const struct family *const module_families[FF_PALETTE_KEYS - 1] = {
    &orange, &blue, &green, &purple, &yellow, &aqua, &red, &pink, &slate,
};

static const struct family *module_family(const struct ff_palette *palette, ff_frame_id frame)
{
    struct ff_span module = group_of(palette, frame);
    for (size_t i = 0; i < FF_MIN(palette->key_count, FF_COUNT(module_families)); i++)
        if (palette->keys[i].label.len && ff_span_equal(palette->keys[i].label, module))
            return module_families[i];
    return &stone;
}

static bool is_java(struct ff_span name)
{
    static const char *const roots[] = {"java", "javax", "jdk", "net", "org", "com", "io", "sun"};
    if (ff_span_has(name, ":::"))
        return true;
    ff_span_eat(&name, "L");
    size_t end = FF_MIN(ff_span_index(name, '/'), ff_span_index(name, '.'));
    for (size_t i = 0; end != FF_NOT_FOUND && i < FF_COUNT(roots); i++)
        if (ff_span_is(ff_span_head(name, end), roots[i]))
            return true;
    return false;
}

enum language_class { OWN, OWN_MINOR, CXX, KERNEL, SYSTEM, CLASS_COUNT };

/* The palettes java, js and perl guess from the name what the kind does not tell. */
static enum language_class classify(enum ff_colors colors, struct ff_span name, enum ff_kind kind)
{
    bool managed = kind == FF_KIND_JIT || kind == FF_KIND_INTERPRETED;
    bool cxx = ff_span_has(name, "::");
    if (kind == FF_KIND_KERNEL)
        return KERNEL;
    if (colors == FF_COLORS_JAVA && kind == FF_KIND_INLINED)
        return OWN_MINOR;
    if (colors == FF_COLORS_JAVA && (managed || is_java(name)))
        return OWN;
    if (colors == FF_COLORS_JS && managed)
        return ff_span_has(name, "/") ? OWN : OWN_MINOR;
    if (cxx)
        return CXX;
    if (colors == FF_COLORS_JS && ff_span_has(name, "/") && ff_span_has(name, ".js"))
        return OWN;
    if (colors == FF_COLORS_JS && ff_span_has(name, ":"))
        return OWN_MINOR;
    if (colors == FF_COLORS_PERL && (ff_span_has(name, "Perl") || ff_span_has(name, ".pl")))
        return OWN;
    return SYSTEM;
}

static const struct family *const class_families[CLASS_COUNT] = {&green, &aqua, &yellow, &orange,
                                                                 &red};

static bool is_language(enum ff_colors colors)
{
    return colors == FF_COLORS_JAVA || colors == FF_COLORS_JS || colors == FF_COLORS_PERL;
}

static const struct family *name_family(enum ff_colors colors, struct ff_span name,
                                        enum ff_kind kind)
{
    static const struct family *const families[] = {
        [FF_COLORS_DEFAULT] = &flame, [FF_COLORS_HOT] = &flame,     [FF_COLORS_MEM] = &memory,
        [FF_COLORS_IO] = &waiting,    [FF_COLORS_WAKEUP] = &aqua,   [FF_COLORS_CHAIN] = &blue,
        [FF_COLORS_RED] = &red,       [FF_COLORS_GREEN] = &green,   [FF_COLORS_BLUE] = &blue,
        [FF_COLORS_AQUA] = &aqua,     [FF_COLORS_YELLOW] = &yellow, [FF_COLORS_PURPLE] = &purple,
        [FF_COLORS_ORANGE] = &orange,
    };
    if (colors == FF_COLORS_CHAIN && ff_span_ends(name, FF_SUFFIX_WAKER))
        return &aqua;
    return is_language(colors) ? class_families[classify(colors, name, kind)] : families[colors];
}

/* Profilers write `[unknown]`, `[libc.so.6]`, `??` or an address where they have no symbol. */
static bool is_unnamed(const struct ff_profile *profile, ff_frame_id frame)
{
    struct ff_span name = ff_frame_name(profile, frame);
    enum ff_kind kind = profile->frames.items[frame].kind;
    if (kind == FF_KIND_PROCESS || (kind == FF_KIND_SYNTHETIC && !ff_span_starts(name, "[unknown")))
        return false;
    ff_take_kind_suffix(&name);
    if (ff_span_starts(name, "[") && ff_span_ends(name, "]"))
        return true;
    name = ff_span_from(name, ff_span_index(name, '`') + 1);
    return ff_span_is(name, "??") || ff_span_is(name, "???") || ff_span_is(name, "<unknown>") ||
           (ff_span_eat(&name, "0x") && ff_span_all(name, ff_is_hex));
}

static const struct family *family_of(const struct ff_palette *palette, ff_frame_id frame,
                                      struct ff_span name)
{
    enum ff_kind kind = ff_frame_kind(palette->profile, frame);
    if (palette->greys_unnamed && is_unnamed(palette->profile, frame))
        return &grey;
    if (palette->tells_waiting && kind == FF_KIND_PROCESS)
        return &slate;
    if (palette->off_cpu)
        return kind == FF_KIND_KERNEL ? &off_cpu_kernel : &off_cpu;
    if (palette->by == FF_COLOR_BY_KIND)
        return kind_family(palette, kind);
    return palette->by == FF_COLOR_BY_MODULE ? module_family(palette, frame)
                                             : name_family(palette->colors, name, kind);
}

ff_color ff_palette_color(const struct ff_palette *palette, ff_frame_id frame)
{
    struct ff_span name = ff_frame_name(palette->profile, frame);
    /* The root, and the lines that BCC puts between kernel and user stacks. */
    if (!frame || ff_span_is(name, "-") || ff_span_is(name, "--"))
        return palette->theme.neutral;
    ff_take_kind_suffix(&name);
    const struct family *family = family_of(palette, frame, name);
    uint64_t hash = ff_hash_pair(ff_hash(name.ptr, name.len), palette->seed);
    return shade(palette, family, (double)(hash >> 56) / 255,
                 ((double)(hash >> 48 & 0xff) / 255 - 0.5) * 0.03);
}

static void add_key(struct ff_palette *palette, struct ff_span label, const struct family *family,
                    double share)
{
    palette->keys[palette->key_count++] =
        (struct ff_palette_key){label, shade(palette, family, 0.45, 0), share};
}

struct frame_use {
    ff_value self;
    bool present;
};

/* Frames that no stack uses must not reach the legend. */
static struct frame_use *frame_uses(const struct ff_profile *profile)
{
    bool *used =
        ff_used_frames(profile, ff_profile_is_diff(profile) ? FF_ALL_COLUMNS : profile->primary);
    struct frame_use *uses = used ? ff_zeroed(profile->frames.count, sizeof *uses) : NULL;
    for (size_t id = 0; uses && id < profile->frames.count; id++)
        uses[id].present = used[id];
    for (size_t i = 0; uses && i < profile->rows.count; i++) {
        const struct ff_row *row = &profile->rows.items[i];
        if (row->column == profile->primary)
            uses[profile->nodes.items[row->node].frame].self += row->weight;
    }
    free(used);
    return uses;
}

static double share_of(const struct ff_profile *profile, ff_value weight)
{
    ff_value total = profile->columns.count ? profile->columns.items[profile->primary].total : 0;
    return total ? ff_value_to_double(weight) / ff_value_to_double(total) : 0;
}

static void add_use(struct frame_use *sum, struct frame_use use)
{
    sum->self += use.self;
    sum->present |= use.present;
}

static void explain_kinds(struct ff_palette *palette, const struct frame_use *uses)
{
    static const enum ff_kind order[] = {FF_KIND_NATIVE,      FF_KIND_INLINED, FF_KIND_JIT,
                                         FF_KIND_INTERPRETED, FF_KIND_KERNEL,  FF_KIND_UNKNOWN};
    const struct ff_profile *profile = palette->profile;
    struct frame_use kinds[FF_KIND_COUNT] = {0}, unnamed = {0};
    for (ff_frame_id frame = 1; frame < profile->frames.count; frame++) {
        enum ff_kind kind = ff_frame_kind(profile, frame);
        palette->has_native |= kind == FF_KIND_NATIVE && uses[frame].present;
        add_use(uses[frame].present && is_unnamed(profile, frame) ? &unnamed : &kinds[kind],
                uses[frame]);
    }
    if (palette->has_native)
        add_use(&kinds[FF_KIND_UNKNOWN], kinds[FF_KIND_SYNTHETIC]);
    /* A marker such as [truncated], which has no cost of its own, needs no key. */
    kinds[FF_KIND_UNKNOWN].present &= !palette->has_native || kinds[FF_KIND_UNKNOWN].self;
    for (size_t i = 0; i < FF_COUNT(order); i++)
        if (kinds[order[i]].present)
            add_key(palette, ff_span_of(ff_kind_name(order[i])), kind_family(palette, order[i]),
                    share_of(profile, kinds[order[i]].self));
    if (palette->key_count == kinds[FF_KIND_UNKNOWN].present)
        palette->key_count = 0;
    if (!palette->key_count || !unnamed.present)
        return;
    /* Both are grey, so they share a key. */
    bool has_other = palette->has_native && kinds[FF_KIND_UNKNOWN].present;
    palette->key_count -= has_other;
    if (has_other)
        add_use(&unnamed, kinds[FF_KIND_UNKNOWN]);
    add_key(palette, has_other ? FF_SPAN("unnamed or other") : FF_SPAN("unnamed"), &grey,
            share_of(profile, unnamed.self));
}

void ff_palette_explain_waiting(struct ff_palette *palette, const bool *waiting_stacks)
{
    const struct ff_profile *profile = palette->profile;
    ff_value running = 0, user = 0, kernel = 0;
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct ff_row *row = &profile->rows.items[i];
        ff_frame_id leaf = profile->nodes.items[row->node].frame;
        if (row->column != profile->primary)
            continue;
        if (waiting_stacks && !waiting_stacks[row->node])
            running += row->weight;
        else
            *(ff_frame_kind(profile, leaf) == FF_KIND_KERNEL ? &kernel : &user) += row->weight;
    }
    if (!user && !kernel)
        return;
    /* Some kinds have cool colours too, so all time on the CPU is coloured by name. */
    palette->by = FF_COLOR_BY_NAME;
    palette->tells_waiting = true;
    palette->key_count = 0;
    if (running)
        add_key(palette, FF_SPAN("running"), &flame, share_of(profile, running));
    add_key(palette, FF_SPAN("off CPU"), &off_cpu, share_of(profile, user));
    if (kernel)
        add_key(palette, FF_SPAN("off CPU in the kernel"), &off_cpu_kernel,
                share_of(profile, kernel));
}

static void explain_language(struct ff_palette *palette, const struct frame_use *uses)
{
    bool java = palette->colors == FF_COLORS_JAVA, js = palette->colors == FF_COLORS_JS;
    const char *own = java ? "Java" : js ? "JavaScript" : "Perl";
    const char *labels[CLASS_COUNT] = {own, js ? "built-in" : "inlined", "C++", "kernel", "system"};
    const struct ff_profile *profile = palette->profile;
    struct frame_use classes[CLASS_COUNT] = {0};
    for (ff_frame_id frame = 1; frame < profile->frames.count; frame++)
        add_use(&classes[classify(palette->colors, ff_frame_name(profile, frame),
                                  ff_frame_kind(profile, frame))],
                uses[frame]);
    for (int i = 0; i < CLASS_COUNT; i++)
        if (classes[i].present)
            add_key(palette, ff_span_of(labels[i]), class_families[i],
                    share_of(profile, classes[i].self));
}

struct module_use {
    struct ff_span name;
    ff_value self;
};

static int compare_modules(const void *a, const void *b, void *context)
{
    (void)context;
    const struct module_use *x = a, *y = b;
    return x->self != y->self ? FF_ORDER(y->self, x->self) : ff_span_compare(x->name, y->name);
}

/* The heaviest modules get a colour each: by hash, two of them would often share one. */
static bool explain_modules(struct ff_palette *palette, const struct frame_use *uses)
{
    const struct ff_profile *profile = palette->profile;
    struct ff_strtab names = {0};
    struct module_use *modules = ff_zeroed(profile->frames.count, sizeof *modules);
    ff_value rest = 0;
    bool ok = modules != NULL;
    for (ff_frame_id frame = 1; ok && frame < profile->frames.count; frame++) {
        struct ff_span name = group_of(palette, frame);
        rest += uses[frame].self;
        if (!uses[frame].present || !name.len)
            continue;
        uint32_t id = ff_strtab_intern(&names, name);
        ok = id != FF_NONE;
        if (ok)
            modules[id] = (struct module_use){name, modules[id].self + uses[frame].self};
    }
    size_t count = ok ? names.texts.count : 0;
    ff_sort(modules, count, sizeof *modules, compare_modules, NULL);
    for (size_t i = 0; i < FF_MIN(count, FF_COUNT(module_families)); i++) {
        add_key(palette, modules[i].name, module_families[i], share_of(profile, modules[i].self));
        rest -= modules[i].self;
    }
    if (count && (rest || count > FF_COUNT(module_families)))
        add_key(palette, FF_SPAN("(other)"), &stone, share_of(profile, rest));
    ff_strtab_free(&names);
    free(modules);
    return ok;
}

bool ff_palette_init(struct ff_palette *palette, const struct ff_profile *profile,
                     const struct ff_draw_options *options, struct ff_error *err)
{
    /* Seeded by process, so that all pictures of one command agree. */
    *palette = (struct ff_palette){.by = options->color_by,
                                   .profile = profile,
                                   .colors = options->colors,
                                   .seed = options->random ? (uint64_t)getpid() : 0};
    ff_theme_init(&palette->theme, options);
    if (!palette->by)
        palette->by = options->colors || options->hash || options->random || options->cp
                          ? FF_COLOR_BY_NAME
                          : FF_COLOR_BY_KIND;
    palette->greys_unnamed =
        palette->by == FF_COLOR_BY_KIND || (palette->by == FF_COLOR_BY_NAME && !options->colors);
    palette->may_tell_waiting = palette->by == FF_COLOR_BY_KIND && !options->color_by;
    palette->off_cpu =
        palette->may_tell_waiting && ff_column_waits(profile, profile->primary) == FF_WAITS_ALWAYS;
    struct frame_use *uses = frame_uses(profile);
    bool ok = uses != NULL;
    if (palette->off_cpu)
        ff_palette_explain_waiting(palette, NULL);
    else if (ok && palette->by == FF_COLOR_BY_KIND)
        explain_kinds(palette, uses);
    else if (ok && palette->by == FF_COLOR_BY_MODULE)
        ok = explain_modules(palette, uses);
    /* Go and Rust programs are one static binary, so their packages say more than the module. */
    if (ok && palette->by == FF_COLOR_BY_MODULE && palette->key_count == 1) {
        palette->by_package = true;
        palette->key_count = 0;
        ok = explain_modules(palette, uses);
    }
    if (!palette->key_count)
        palette->by = FF_COLOR_BY_NAME;
    if (ok && palette->by == FF_COLOR_BY_NAME && is_language(palette->colors))
        explain_language(palette, uses);
    free(uses);
    return ok || ff_fail_memory(err);
}
