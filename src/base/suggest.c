#include "base/suggest.h"

enum { MAX_WORD = 40 };

/* Insertions, deletions, changes and swaps of neighbours. */
static size_t edit_distance(struct ff_span a, struct ff_span b)
{
    unsigned char cost[MAX_WORD + 1][MAX_WORD + 1] = {{0}};
    for (size_t i = 0; i <= a.len; i++) {
        for (size_t j = 0; j <= b.len; j++) {
            int best = (int)(i + j);
            if (i && j) {
                best = cost[i - 1][j - 1] + (a.ptr[i - 1] != b.ptr[j - 1]);
                best = FF_MIN(best, FF_MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            }
            if (i > 1 && j > 1 && a.ptr[i - 1] == b.ptr[j - 2] && a.ptr[i - 2] == b.ptr[j - 1])
                best = FF_MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (unsigned char)best;
        }
    }
    return cost[a.len][b.len];
}

void ff_suggestion_offer(struct ff_suggestion *suggestion, struct ff_span word)
{
    struct ff_span typed = suggestion->typed;
    if (typed.len < 2 || typed.len > MAX_WORD || word.len > MAX_WORD)
        return;
    size_t allowed = 1 + typed.len / 4;
    size_t distance = edit_distance(typed, word);
    if (typed.len >= 3 && ff_span_equal(typed, ff_span_head(word, typed.len)))
        distance = FF_MIN(distance, allowed);
    if (distance <= allowed && (!suggestion->best.len || distance < suggestion->distance)) {
        suggestion->best = word;
        suggestion->distance = distance;
    }
}
