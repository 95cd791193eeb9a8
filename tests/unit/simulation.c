#include "tests/unit/simulation.h"

#include <math.h>
#include <stdio.h>

#include "profile/view.h"

enum { HELPERS = 30, SLICES = 8192 };

double uniform(struct program *program)
{
    return ((double)random_below(&program->seed, 1U << 30) + 0.5) / (1U << 30);
}

static double normal(struct program *program)
{
    double radius = sqrt(-2 * log(uniform(program)));
    return radius * cos(2 * M_PI * uniform(program));
}

static ff_node_id call(struct program *program, ff_node_id caller, const char *name)
{
    struct ff_profile *profile = &program->profile;
    return ff_child(profile, caller, ff_named_frame(profile, ff_span_of(name), FF_KIND_NATIVE));
}

static void add_stack(struct program *program, ff_node_id node, unsigned function, double share,
                      bool planted)
{
    program->stacks[program->count].node = node;
    program->stacks[program->count].function = function;
    program->stacks[program->count].share = share;
    program->stacks[program->count++].planted = planted;
}

struct program *make_program(uint64_t seed)
{
    struct program *program = calloc(1, sizeof *program);
    assert_true(program && ff_profile_init(&program->profile, 0, &(struct ff_error){0}));
    program->seed = seed;
    add_stack(program, call(program, FF_ROOT, "main"), 0, 1, false);
    double sum = 1;
    while (program->count < STACKS) {
        size_t caller = (size_t)((double)program->count * pow(uniform(program), 0.6));
        unsigned function =
            random_below(&program->seed, uniform(program) < 0.3 ? HELPERS : FUNCTIONS);
        char name[16];
        snprintf(name, sizeof name, "f%u", function);
        double share = exp(1.8 * normal(program));
        add_stack(program, call(program, program->stacks[caller].node, name), function, share,
                  false);
        sum += share;
    }
    for (size_t i = 0; i < STACKS; i++)
        program->stacks[i].share /= sum;
    for (int site = 0; site < 3; site++) {
        ff_node_id caller = program->stacks[random_below(&program->seed, STACKS)].node;
        ff_node_id node = call(program, caller, "planted");
        add_stack(program, node, FUNCTIONS, 1.0 / 9, true);
        add_stack(program, call(program, node, "f1"), 1, 1.0 / 9, true);
        add_stack(program, call(program, node, "inner"), FUNCTIONS, 1.0 / 9, true);
    }
    return program;
}

void free_program(struct program *program)
{
    ff_profile_free(&program->profile);
    free(program);
}

void record_program(struct program *program, struct recording run)
{
    double bounds[FF_COUNT(program->stacks)], pace[FUNCTIONS + 1], sum = 0;
    /* A few are erratic, as a garbage collector is. */
    for (size_t i = 0; i <= FUNCTIONS; i++)
        pace[i] = exp(run.jitter * (i % 50 == 7 ? 6 : 1) * normal(program));
    for (size_t i = 0; i < program->count; i++) {
        double part = program->stacks[i].planted ? run.planted : run.rest;
        if (program->stacks[i].planted && run.callees > 0)
            part = (i - STACKS) % 3 ? run.callees : run.callees + 3 * (run.planted - run.callees);
        bounds[i] = sum += program->stacks[i].share * part * pace[program->stacks[i].function];
    }
    struct ff_profile *profile = &program->profile;
    long samples = lround(run.samples * sum * exp(run.jitter * normal(program)));
    struct ff_cost costs[FF_COUNT(program->stacks)] = {0};
    /* For each slice of the whole, the first stack that reaches into it. */
    static uint16_t firsts[SLICES];
    for (size_t slice = 0, first = 0; slice < SLICES; firsts[slice++] = (uint16_t)first)
        while (bounds[first] < sum * (double)slice / SLICES)
            first++;
    while (samples--) {
        double at = uniform(program);
        size_t stack = firsts[(size_t)(at * SLICES)];
        while (bounds[stack] < at * sum)
            stack++;
        costs[stack].self +=
            ff_value_of(run.periods ? 600000 + random_below(&program->seed, 800000) : 1000000);
        costs[stack].self_count++;
    }
    for (size_t i = 0; i < program->count; i++)
        if (costs[i].self)
            ff_add(profile, ff_row(profile, program->stacks[i].node, run.labels, run.column),
                   costs[i].self,
                   profile->columns.items[run.column].counted ? costs[i].self_count : 0);
}
