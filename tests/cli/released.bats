#!/usr/bin/env bats
# What each release under tests/data/releases promised: its stored files give the same results,
# its options are known, and a program compiled against its header runs.
load helpers

RELEASES=("$DATA"/releases/*/)

# covers NEW OLD true|false: JSON may gain members. With false, values may change too.
covers() {
    jq -en --slurpfile new "$1" --slurpfile old "$2" --argjson values "$3" '
        def covers($n; $o):
            if ($o | type) == "object" then
                ($n | type) == "object" and all($o | keys[]; . as $k | ($n | has($k)) and covers($n[$k]; $o[$k]))
            elif ($o | type) == "array" then
                ($n | type) == "array" and (($values | not) or ($n | length) == ($o | length))
                and all(range([$n, $o | length] | min); covers($n[.]; $o[.]))
            else ($values | not) or $n == $o end;
        covers($new[0]; $old[0])'
}

@test "files stored with a release give the results that they gave then" {
    need jq
    local release name line arguments got=$PWD/got
    for release in "${RELEASES[@]}"; do
        cd "$release/stored"
        while IFS=$'\t' read -r name line; do
            echo "$line"
            read -ra arguments <<<"$line"
            flamefold "${arguments[@]}" >"$got" </dev/null
            case $name in
            *.json) covers "$got" "../expected/$name" true ;;
            *.members) covers "$got" "../expected/$name" false ;;
            *) diff "../expected/$name" "$got" ;;
            esac
        done < <(tail -n +2 ../commands.tsv)
    done
    [[ -s $got ]]
}

# bats test_tags=full
@test "the options of a release are still known" {
    local words option
    # The last word is never an option, so nothing runs.
    answer() { flamefold "$1" "$2" 1 --zzz 2>&1 </dev/null || true; }
    contains "$(answer fold --never)" 'unknown option --never'
    cat "${RELEASES[@]/%/options.txt}" >options
    while read -ra words; do
        for option in "${words[@]:1}"; do
            lacks "$(answer "${words[0]}" "$option")" "unknown option $option"
        done
    done <options
}

@test "a program compiled against a release's header runs" {
    [[ -z ${FF_SANITIZE-} ]] || skip "a sanitized library cannot be loaded into a plain program"
    local release
    for release in "${RELEASES[@]}"; do
        cc "$release/client.c" -L"$FF_BUILD" -l:libflamefold.so.1 -Wl,-rpath,"$FF_BUILD" -o client
        ./client "$release/stored/second.pb.gz" "$release/stored/second.pb.gz" diff.svg >got
        diff "$release/expected/client.folded" got
    done
}
