#!/usr/bin/env bats
# What counts as one function in tables and diffs.
# shellcheck disable=SC2016 # Java's names hold dollar signs
load ../helpers

@test "a table adds up the tiers of a function, and folded text keeps them apart" {
    printf '%s\n' 'main;f_[j] 3' 'main;f_[i] 2' 'main;f 1' >in
    flamefold convert in -o top.csv -o out.folded
    contains "$(cat top.csv)" '"f",6,'
    same "$(grep -c '_\[' out.folded)" 2
    contains "$(flamefold top --jit in)" 'f_[j]'
}

@test "--fold-recursion joins tiers, but not a system call and its wrapper" {
    same "$(echo 'main;f_[j];f_[i];f_[0];read;read_[k] 1' | flamefold fold --fold-recursion)" \
        'main;f_[j];read;read_[k] 1'
}

@test "a change of tier, or of a lambda's number, is no regression" {
    while read -r old new; do
        printf 'main;a 5003\nmain;%s;work 5001\n' "$old" >before
        printf 'main;a 5003\nmain;%s;work 5001\n' "$new" >after
        run -0 flamefold diff before after --fail-above 5% -o diff.md -o diff.folded
        contains "$(cat diff.md)" 'No function changed'
        contains "$(cat diff.folded)" "main;$new;work 0 5001"
    done <<'END'
b_[j] b_[i]
App$$Lambda$52/1771243284.run App$$Lambda$53/274064559.run_[1]
App$$Lambda/0x00007f3c01.run App$$Lambda/0x00007a0b02.run
App$$Lambda$1+0x0000000800c01000.12345.run App$$Lambda$1+0x0000000800c02000.678.run
java/lang/invoke/LambdaForm$MH.0x7f01.invoke java/lang/invoke/LambdaForm$MH.0x7f02.invoke
END
}

@test "another method of a lambda's class is another function" {
    printf '%s\n' 'main;a 5003' 'main;App$$Lambda/0x7f01.run 5001' >before
    printf '%s\n' 'main;a 5003' 'main;App$$Lambda/0x7f02.get 5001' >after
    contains "$(flamefold diff before after --to text)" 'App$$Lambda.get, replacing App$$Lambda.run'
}
