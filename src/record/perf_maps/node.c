/* For a Node whose heap cannot be read: has it list its compiled code in a perf map, and names that
 * code by its JavaScript function.
 *
 * The flags go in NODE_OPTIONS, which reaches every Node that the command starts. As arguments they
 * would show in process.execArgv, which programs pass to workers that then refuse them. */
#include "runtime/node/node.h"
#include "record/access.h"
#include "record/perf_maps/leftovers.h"
#include "record/perf_maps/perf_maps.h"
#include "record/perf_maps/strangers.h"
#include "symbols/v8_name.h"

/* The first also lists regular expressions, but makes V8 write isolate logs, whose place cannot be
 * set from NODE_OPTIONS. V8 reads '_' as '-': the spelling tells our flags from the user's. */
#define ALL_CODE "--perf_basic-prof"
#define FUNCTIONS "--perf_basic-prof-only-functions"
/* Without it, all interpreted functions are one frame, the interpreter's. */
#define INTERPRETED "--interpreted-frames-native-stack"

struct state {
    struct ff_leftovers *leftovers;
    bool said, saw_node;
    struct ff_error need;   /* why the command's Node needs a map, if it does */
    struct ff_error danger; /* why the map was left off */
};

struct flags {
    bool our_map, our_logs, users_map, users_logs, jitless, v8_samples;
};

static void note_flag(struct flags *flags, struct ff_span word)
{
    if (ff_span_is(word, ALL_CODE) || ff_span_is(word, FUNCTIONS)) {
        flags->our_map = true;
        flags->our_logs |= ff_span_is(word, ALL_CODE);
        return;
    }
    char text[64];
    struct ff_span flag = ff_span_head(ff_span_split(&word, '='), sizeof text);
    for (size_t i = 0; i < flag.len; i++)
        text[i] = (char)(flag.ptr[i] == '_' ? '-' : flag.ptr[i]);
    flag.ptr = text;
    flags->jitless |= ff_span_is(flag, "--jitless");
    flags->v8_samples |= ff_span_is(flag, "--prof") || ff_span_is(flag, "--prof-cpp") ||
                         ff_span_is(flag, "--cpu-prof");
    flags->users_map |= ff_span_starts(flag, "--perf-basic-prof");
    flags->users_logs |= ff_span_is(flag, "--perf-basic-prof") || ff_span_is(flag, "--perf-prof") ||
                         ff_span_is(flag, "--prof") || ff_span_is(flag, "--prof-cpp") ||
                         ff_span_is(flag, "--ll-prof") || ff_span_starts(flag, "--log");
}

static struct flags flags_of(const struct ff_program *program)
{
    struct flags flags = {0};
    struct ff_span rest = ff_program_getenv(program, "NODE_OPTIONS");
    for (struct ff_span word; (word = ff_span_word(&rest)).len;)
        note_flag(&flags, word);
    /* Node's own options end at the script. What follows an option without '=' may be its value,
     * and is taken to be: at worst, a file is kept that could have gone. */
    bool may_be_value = false;
    for (rest = ff_program_arguments(program); rest.len;) {
        struct ff_span word = ff_span_split(&rest, 0);
        bool is_option = ff_span_starts(word, "-");
        if (ff_span_is(word, "--") || (!is_option && !may_be_value))
            break;
        note_flag(&flags, word);
        may_be_value = is_option && !ff_span_has(word, "=");
    }
    return flags;
}

/* Whether any word of the command, even within a shell's script, asks for V8's own sampler. */
static bool names_v8_sampler(const struct ff_program *command)
{
    struct flags flags = flags_of(command);
    for (struct ff_span rest = ff_program_arguments(command); rest.len;)
        for (struct ff_span argument = ff_span_split(&rest, 0), word;
             (word = ff_span_word(&argument)).len;)
            note_flag(&flags, word);
    return flags.v8_samples;
}

static unsigned judge(const struct ff_program *program, pid_t pid)
{
    (void)pid;
    if (!ff_program_is_node(program))
        return 0;
    struct flags flags = flags_of(program);
    return (flags.our_map && !flags.users_map ? FF_LEFTOVER_MAP : 0) |
           (flags.our_logs && !flags.users_logs ? FF_LEFTOVER_LOGS : 0) |
           (flags.users_map || flags.users_logs ? FF_LEFTOVER_USERS : 0);
}

static void announce(struct ff_recording *recording, struct state *state, struct flags flags)
{
    state->said = true;
    if (flags.users_map)
        ff_note(recording->diag, "Node: naming JavaScript functions from the perf map that your "
                                 "flags ask for, which is kept");
    else if (state->danger.kind)
        ff_warn(recording->diag,
                "Node: left its perf map off, so JavaScript functions have no names: %s",
                ff_error_text(&state->danger).text);
    else if (flags.our_map)
        ff_note(recording->diag,
                "Node: turned on its perf map through NODE_OPTIONS, to name JavaScript functions, "
                "because %s",
                state->need.cause);
    else
        ff_note(recording->diag,
                "Node: the command replaces NODE_OPTIONS, so JavaScript functions have no names; "
                "have it keep what is there, or add --perf-basic-prof " INTERPRETED);
}

static bool starts_others(const struct ff_program *command)
{
    static const char *const names[] = {"sh",      "bash", "dash", "zsh",
                                        "busybox", "env",  "make", "timeout"};
    for (size_t i = 0; i < FF_COUNT(names); i++)
        if (ff_span_is(ff_program_name(command), names[i]))
            return true;
    return false;
}

/* A shell or the like is taken to start the Node on PATH, if any. Looking takes milliseconds, which
 * other commands are spared. */
static bool needs_map(struct ff_program *command, bool is_node, struct ff_error *why)
{
    static const char *const on_path[] = {"node", NULL};
    struct ff_launch node = {0};
    struct ff_error ignored;
    const char *path = is_node ? ff_buf_string(&command->path) : NULL;
    if (!path && starts_others(command) && ff_launch_init(&node, on_path, &ignored))
        path = node.program;
    bool needed = path && (!ff_may_inspect(0, why) || ff_node_is_foreign(path, why));
    ff_launch_free(&node);
    return needed;
}

static bool add_options(struct ff_launch *launch, const char *map_flag, bool with_interpreted)
{
    const char *users = ff_launch_getenv(launch, "NODE_OPTIONS");
    struct ff_buf options = {0};
    const char *parts[] = {users, map_flag, with_interpreted ? INTERPRETED : NULL};
    for (size_t i = 0; i < FF_COUNT(parts); i++)
        if (parts[i])
            ff_buf_printf(&options, "%s%s", options.len ? " " : "", parts[i]);
    bool ok = ff_launch_setenv(launch, "NODE_OPTIONS", ff_buf_string(&options)) && !options.failed;
    ff_buf_free(&options);
    return ok;
}

static bool prepare(struct ff_recording *recording, void *context, struct ff_error *err)
{
    struct state *state = context;
    if (!recording->launch)
        return true;
    struct ff_program program = {0};
    bool is_node =
        ff_program_of_command(&program, recording->launch) && ff_program_is_node(&program);
    struct flags all = flags_of(&program);
    bool v8_samples = names_v8_sampler(&program);
    program.arguments.len = 0;
    struct flags inherited = flags_of(&program), flags = is_node ? all : inherited;
    bool needed = needs_map(&program, is_node, &state->need);
    ff_program_free(&program);
    state->saw_node = is_node;
    if (!needed)
        return true;

    const char *map_flag = NULL;
    if (!inherited.users_map && !inherited.our_map && ff_perf_maps_are_safe(&state->danger)) {
        unsigned unseen = is_node ? FF_LEFTOVER_MAP | FF_LEFTOVER_LOGS : 0;
        state->leftovers =
            ff_leftovers_new(judge, flags.users_map || flags.users_logs ? 0 : unseen);
        if (!state->leftovers)
            return ff_fail_memory(err);
        /* A command that may not be Node gets no flag that leaves V8 logs in its directory. */
        map_flag = is_node && ff_leftovers_are_watched(state->leftovers) ? ALL_CODE : FUNCTIONS;
        flags.our_map = true;
    }
    if (is_node)
        announce(recording, state, flags);
    /* With INTERPRETED, V8 aborts if it has --jitless, and its sampler's signal handler takes a
     * lock that the interrupted thread may hold. */
    return add_options(recording->launch, map_flag, !flags.jitless && !v8_samples) ||
           ff_fail_memory(err);
}

static void process(struct ff_recording *recording, void *context, pid_t pid)
{
    struct state *state = context;
    if (state->leftovers)
        ff_leftovers_process(state->leftovers, pid);
    struct ff_program program = {0};
    if (!state->saw_node && (state->need.kind || recording->options.engine.async))
        state->saw_node = ff_program_of_process(&program, pid) && ff_program_is_node(&program);
    if (state->saw_node && state->need.kind && !state->said)
        announce(recording, state, flags_of(&program));
    ff_program_free(&program);
}

static bool rename_jit(void *state, struct ff_span symbol, struct ff_buf *name, enum ff_kind *kind)
{
    (void)state;
    struct ff_v8_name parts;
    if (!ff_v8_name_parse(symbol, &parts))
        return false;
    ff_v8_name_add(name, &parts);
    if (parts.is_builtin)
        *kind = FF_KIND_NATIVE;
    return true;
}

static void release(struct ff_recording *recording, void *context)
{
    struct state *state = context;
    if (recording->options.engine.async && recording->stopped &&
        (!state->saw_node || state->need.kind))
        ff_warn(recording->diag,
                "--async needs a Node of a tested release, and the command ran none");
    ff_leftovers_free(state->leftovers);
}

const struct ff_perf_map_runtime ff_node_perf_map = {
    .state_size = sizeof(struct state),
    .prepare = prepare,
    .process = process,
    .rename_jit = rename_jit,
    .release = release,
};
