/* What threads build together: the call tree, its stems, and the cache of lines. */
#include "tests/unit/support.h"

#include "base/parallel.h"
#include "profile/path_queue.h"
#include "profile/stems.h"

enum { LANES = 4, BATCHES = 40, CALLS = 1500, FRAMES = 5 };

struct growth {
    struct ff_shared_tree tree;
    struct grower {
        struct ff_profile own;
        struct ff_tree_lane lane;
        size_t wrong; /* tickets whose node has another parent or frame */
    } growers[LANES];
};

/* Lanes share their seeds in pairs, so that they race to add the same nodes. */
static void grow(void *context, unsigned index)
{
    struct grower *grower = &((struct growth *)context)->growers[index];
    struct ff_path_queue queue = {0};
    uint64_t seed = index / 2;
    ff_node_id last = FF_ROOT;
    for (int batch = 0; batch < BATCHES; batch++) {
        ff_ticket callers[CALLS] = {0};
        ff_path_queue_clear(&queue);
        ff_ticket ticket = ff_path_queue_known(&queue, last);
        while (++ticket < CALLS) {
            callers[ticket] =
                random_below(&seed, 8) ? ticket - 1 : (ff_ticket)random_below(&seed, ticket);
            ff_path_queue_call(&queue, callers[ticket], (ff_frame_id)random_below(&seed, FRAMES));
        }
        ff_path_queue_settle(&queue, &grower->lane);
        ff_tree_lane_enter(&grower->lane);
        for (ticket = 2; ticket < CALLS; ticket++) {
            const struct ff_node *node = &grower->lane.nodes[last = ff_ticket_node(&queue, ticket)];
            grower->wrong += node->parent != ff_ticket_node(&queue, callers[ticket]) ||
                             node->frame != queue.calls.items[ticket].frame || node->parent >= last;
            if (ticket % 16 == 0)
                ff_add(&grower->own, ff_row(&grower->own, last, 0, 0), ff_value_of(ticket), 1);
        }
        ff_tree_lane_leave(&grower->lane);
    }
    ff_path_queue_free(&queue);
}

static void grow_tree(struct ff_profile *profile)
{
    struct ff_error err;
    struct growth growth = {0};
    assert_true(ff_profile_init(profile, 0, &err));
    ff_shared_tree_init(&growth.tree, profile, LANES);
    for (struct grower *grower = growth.growers; grower < growth.growers + LANES; grower++) {
        assert_true(ff_profile_init(&grower->own, 0, &err));
        ff_column(&grower->own, FF_SPAN(""), "", true);
        ff_tree_lane_init(&grower->lane, &growth.tree, &grower->own);
    }
    ff_parallel(LANES, grow, &growth);
    for (struct grower *grower = growth.growers; grower < growth.growers + LANES; grower++) {
        assert_int_equal(grower->wrong, 0);
        ff_tree_lane_free(&grower->lane);
        ff_profile_take_samples(profile, &grower->own);
        ff_profile_free(&grower->own);
    }
    ff_shared_tree_finish(&growth.tree);
    assert_true(ff_profile_ok(profile, &err));
}

TEST(lanes_that_race_give_each_stack_one_node)
{
    struct ff_profile profile;
    grow_tree(&profile);
    size_t count = profile.nodes.count;
    assert_true(count > BATCHES * CALLS);
    for (size_t i = 0; i < profile.rows.count; i++) {
        /* Had the other lane of the pair been given other nodes, the count would be odd. */
        assert_int_equal(profile.rows.items[i].count % 2, 0);
        struct ff_node node = profile.nodes.items[profile.rows.items[i].node];
        assert_int_equal(ff_child(&profile, node.parent, node.frame), profile.rows.items[i].node);
    }
    assert_int_equal(profile.nodes.count, count);
    ff_profile_free(&profile);
}

TEST(a_stem_weighs_what_each_of_its_nodes_does)
{
    struct ff_profile profile;
    struct ff_stems stems;
    grow_tree(&profile);
    uint64_t *sizes = calloc(profile.nodes.count, sizeof *sizes);
    for (size_t i = 0; i < profile.rows.count; i++)
        sizes[profile.rows.items[i].node] += (uint64_t)ff_value_round(profile.rows.items[i].weight);
    for (size_t node = profile.nodes.count; node-- > 1;)
        sizes[profile.nodes.items[node].parent] += sizes[node];
    assert_true(ff_stems_of(&stems, &profile, 0));
    assert_true(stems.count < profile.nodes.count / 2);
    for (ff_node_id node = 0; node < profile.nodes.count; node++) {
        uint32_t stem = ff_stem_of(&stems, node);
        assert_in_range(node, stems.items[stem].first, ff_stem_last(&stems, stem));
        assert_int_equal((uint64_t)stems.items[stem].size, sizes[node]);
    }
    free(sizes);
    ff_stems_free(&stems);
    ff_profile_free(&profile);
}

static struct ff_digest key_of(uint32_t number)
{
    return ff_digest(&number, sizeof number);
}

TEST(a_full_map_starts_again_and_leaves_other_users_what_they_had)
{
    enum { MAX_COUNT = 1000 };
    struct ff_shared_map map = {.lock = PTHREAD_MUTEX_INITIALIZER, .max_count = MAX_COUNT};
    struct ff_shared_map_user early = {.map = &map}, busy = {.map = &map};
    assert_true(ff_shared_map_put(&early, key_of(0), 0));
    for (uint32_t i = 1; i < MAX_COUNT; i++)
        assert_true(ff_shared_map_put(&busy, key_of(i), i));
    for (uint32_t i = 0; i < MAX_COUNT; i++)
        assert_int_equal(ff_shared_map_get(&busy, key_of(i)), i);
    assert_true(ff_shared_map_put(&busy, key_of(MAX_COUNT), 5));
    assert_int_equal(ff_shared_map_get(&busy, key_of(MAX_COUNT)), 5);
    assert_int_equal(ff_shared_map_get(&busy, key_of(1)), FF_NONE);
    assert_int_equal(ff_shared_map_get(&early, key_of(1)), 1);
    ff_shared_map_leave(&early);
    ff_shared_map_leave(&busy);
    ff_shared_map_free(&map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lanes_that_race_give_each_stack_one_node),
        cmocka_unit_test(a_stem_weighs_what_each_of_its_nodes_does),
        cmocka_unit_test(a_full_map_starts_again_and_leaves_other_users_what_they_had),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
