/* Profiles drawn from a program whose truth is known, to measure how often statistics are wrong. */
#ifndef FF_TESTS_UNIT_SIMULATION_H
#define FF_TESTS_UNIT_SIMULATION_H

#include "tests/unit/support.h"

enum { STACKS = 1500, FUNCTIONS = 400 };

/* A call tree with a long tail of rare stacks, helpers called from everywhere, and recursion. The
 * function "planted" is called from three places and has two callees. */
struct program {
    struct ff_profile profile;
    uint64_t seed;
    size_t count;
    struct {
        ff_node_id node;
        unsigned function;
        double share;
        bool planted;
    } stacks[STACKS + 9];
};

/* One recording of the program. */
struct recording {
    double samples;
    double planted; /* its cost, where all else costs `rest` */
    double rest;
    double callees; /* if not 0, the planted function's callees stay as if it cost this */
    double jitter;  /* the relative deviation of the run's speed, and of most functions' */
    bool periods;   /* samples have uneven weights */
    ff_labels_id labels;
    ff_column_id column;
};

struct program *make_program(uint64_t seed);
void free_program(struct program *program);
double uniform(struct program *program);
/* Adds the samples to the program's profile. */
void record_program(struct program *program, struct recording recording);

#endif
