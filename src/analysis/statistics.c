#include "analysis/statistics.h"

#include <math.h>
#include <stdlib.h>

static double deviance_term(double seen, double expected)
{
    return seen > 0 ? 2 * seen * log(seen / expected) : 0;
}

double ff_sampling_z(double before, double after, double share)
{
    double all = before + after, expected = all * share, excess = after - expected;
    if (fabs(excess) <= 0.5)
        return 0;
    after -= copysign(0.5, excess);
    double deviance = deviance_term(after, expected) + deviance_term(all - after, all - expected);
    return copysign(sqrt(fmax(deviance, 0)), excess);
}

double ff_normal_p(double z)
{
    return erfc(fabs(z) / M_SQRT2);
}

/* For whole degrees of freedom the distribution is a finite series in the cosine of this angle. */
double ff_student_p(double t, unsigned freedom)
{
    double angle = atan(fabs(t) / sqrt(freedom)), cosine = cos(angle);
    double term = freedom % 2 ? cosine : 1, sum = 0;
    for (unsigned power = freedom % 2; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    double within = freedom % 2 ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
    return fmax(1 - within, 0);
}

/* From a table, and beyond it from the first terms of the series around the normal value. */
double ff_student_95(unsigned freedom)
{
    static const double first[] = {6.314, 2.920, 2.353, 2.132};
    double n = freedom;
    return freedom <= sizeof first / sizeof *first ? first[freedom - 1]
                                                   : 1.645 + 1.524 / n + 1.6 / (n * n);
}

double ff_corrected_confidence(double p, double tests)
{
    return 1 - fmin(p * fmax(tests, 1), 1);
}

double ff_median(double *numbers, size_t count)
{
    ptrdiff_t middle = ((ptrdiff_t)count - 1) / 2;
    for (ptrdiff_t low = 0, high = (ptrdiff_t)count - 1; low < high;) {
        double pivot = numbers[middle];
        ptrdiff_t left = low, right = high;
        while (left <= right) {
            while (numbers[left] < pivot)
                left++;
            while (pivot < numbers[right])
                right--;
            if (left > right)
                break;
            double moved = numbers[left];
            numbers[left++] = numbers[right];
            numbers[right--] = moved;
        }
        low = right < middle ? left : low;
        high = middle < left ? right : high;
    }
    return count ? numbers[middle] : 0;
}

int ff_change_step_start(int step)
{
    /* Roughly the same ratios in both directions: halving mirrors doubling. */
    static const int starts[2][FF_CHANGE_STEPS] = {{0, 10, 20, 33, 50}, {0, 10, 25, 50, 100}};
    return starts[step > 0][abs(step) - 1];
}

int ff_change_step(double change, double before)
{
    if (change == 0)
        return 0;
    int sign = change > 0 ? 1 : -1, step = FF_CHANGE_STEPS;
    while (step > 1 && fabs(change) * 100 < ff_change_step_start(sign * step) * before)
        step--;
    return sign * step;
}
