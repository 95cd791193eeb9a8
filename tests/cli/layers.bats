#!/usr/bin/env bats
# The check of the include order that `make lint` runs.
load helpers

@test "includes that point up, sideways or to an unknown folder are listed" {
    mkdir -p src/base src/os src/new filters render
    echo '#include "base/span.h"' >src/os/down.c
    run -0 "$BATS_TEST_DIRNAME/../check-layers" .
    echo '#include "os/proc.h"' >src/base/up.c
    echo '#include "render/options.h"' >filters/sideways.c
    echo '#include "base/span.h"' >src/new/unknown.c
    run -1 "$BATS_TEST_DIRNAME/../check-layers" .
    [ "${#lines[@]}" = 3 ]
    contains "$output" 'src/base/up.c:1: base may not include os/proc.h'
    contains "$output" 'filters/sideways.c:1: filters may not include render/options.h'
    contains "$output" 'new is in no layer'
}
