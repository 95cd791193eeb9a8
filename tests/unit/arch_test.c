/* The instruction decoders. They run on any processor. */
#include "arch/arch.h"
#include "tests/unit/support.h"

#define WORDS(...)                                                                                 \
    ((struct ff_span){(const char *)(const uint32_t[]){__VA_ARGS__},                               \
                      sizeof((const uint32_t[]){__VA_ARGS__})})

TEST(arm64_prologues_and_epilogues_move_the_frame_record)
{
    struct ff_instruction push =
        ff_arch_aarch64.decode(WORDS(0xa9be7bfd)); /* stp x29, x30, [sp, -32]! */
    assert_true(push.stores && push.moved_count == 2 && push.sp_change == -32 && push.slot == -32);
    assert_true(push.moved[0] == FF_REG_FP && push.moved[1] == FF_REG_LINK);
    struct ff_instruction pop =
        ff_arch_aarch64.decode(WORDS(0xa8c27bfd)); /* ldp x29, x30, [sp], 32 */
    assert_true(!pop.stores && pop.sp_change == 32 && pop.slot == 0);
    assert_true(ff_arch_aarch64.decode(WORDS(0x910003fd)).sets_fp);
    assert_int_equal(ff_arch_aarch64.decode(WORDS(0xd14007ff)).sp_change, -4096);
    assert_int_equal(ff_arch_aarch64.decode(WORDS(0x910003bf)).flow, FF_FLOW_NEEDS_FP);
}

TEST(arm64_branches_are_told_apart)
{
    static const struct {
        uint32_t word;
        unsigned flow;
        int64_t target;
    } cases[] = {
        {0x97fffffe, FF_FLOW_CALLS, -8},     {0x14000003, FF_FLOW_JUMPS, 12},
        {0x54ffffa1, FF_FLOW_BRANCHES, -12}, {0xb4000120, FF_FLOW_BRANCHES, 36},
        {0x3707ffe0, FF_FLOW_BRANCHES, -4},  {0xd63f0060, FF_FLOW_CALLS, 0},
        {0xd65f03c0, FF_FLOW_RETURNS, 0},    {0xd65f0bff, FF_FLOW_RETURNS, 0}, /* retaa */
        {0xd4207d00, FF_FLOW_STOPS, 0},      {0xd61f0220, FF_FLOW_JUMPS_INDIRECTLY, 0},
    };
    for (size_t i = 0; i < FF_COUNT(cases); i++) {
        struct ff_instruction found = ff_arch_aarch64.decode(WORDS(cases[i].word));
        assert_int_equal(found.flow, cases[i].flow);
        assert_int_equal(found.target, cases[i].target);
    }
}

TEST(every_instruction_of_an_arm64_stub_leads_to_its_slot)
{
    const uint32_t BTI = 0xd503245f, ADRP = 0x90000110, BR = 0xd61f0220, NOP = 0xd503201f;
    struct ff_span plt =
        WORDS(BTI, 0xa9bf7bf0, ADRP, 0xf9400211, 0x91000210, BR, NOP, NOP, BTI, ADRP, 0xf9400611,
              0x91002210, BR, NOP, ADRP, 0xf9400a11, 0x91004210, BR);
    for (uint64_t at = 0; at < plt.len; at += 4) {
        struct ff_stub stub = ff_arch_aarch64.decode_stub(plt, 0x1500, 0x1500 + at);
        assert_int_equal(stub.slot, 0x21000 + (at < 32 ? 0 : at < 56 ? 8 : 16));
        assert_int_equal(stub.pushed, at >= 8 && at < 32 ? 16 : 0);
    }
}

TEST(x86_instructions_have_their_lengths_and_none_is_read_past_its_end)
{
    const struct ff_span instructions[] = {
        FF_SPAN("\x41\x57"),                                 /* push r15 */
        FF_SPAN("\x48\x81\xec\x00\x10\x00\x00"),             /* sub rsp, 4096 */
        FF_SPAN("\x48\xb8\x01\x02\x03\x04\x05\x06\x07\x08"), /* movabs */
        FF_SPAN("\x66\x2e\x0f\x1f\x84\x00\x00\x00\x00\x00"), /* a long no-op */
        FF_SPAN("\x66\xf7\x44\x24\x08\x01\x00"),             /* test word [rsp + 8], 1 */
        FF_SPAN("\xc4\xe3\x7d\x39\xc1\x01"),                 /* vextracti128 */
        FF_SPAN("\x62\xe1\xfe\x28\x6f\x06"),                 /* vmovdqu64 */
    };
    for (size_t i = 0; i < FF_COUNT(instructions); i++) {
        struct ff_span code = instructions[i];
        assert_int_equal(ff_arch_x86_64.decode(code).size, code.len);
        while (code.len--)
            assert_int_equal(ff_arch_x86_64.decode(code).flow, FF_FLOW_STOPS);
    }
    assert_int_equal(ff_arch_x86_64.decode(instructions[1]).sp_change, -4096);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arm64_prologues_and_epilogues_move_the_frame_record),
        cmocka_unit_test(arm64_branches_are_told_apart),
        cmocka_unit_test(every_instruction_of_an_arm64_stub_leads_to_its_slot),
        cmocka_unit_test(x86_instructions_have_their_lengths_and_none_is_read_past_its_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
