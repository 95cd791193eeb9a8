# What sampling allocations costs a program that does little else, and how close the bytes come.
have cc c++ || return 0
scratch=$(mktemp -d "$PWD/alloc.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
c++ -O2 -pthread -o "$scratch/allocate" "$BENCH/programs/allocate.cc"
cc -D_GNU_SOURCE -O1 -fno-builtin -pthread -o "$scratch/target" "$BENCH/../programs/alloc/target.c" -ldl

record_alloc() {
    flamefold record -q -e alloc -o "$scratch/out.folded" "$@" 2>"$FF_BUILD/bench.log"
}

# slowdown MODE WHAT [TARGET]: the runs take turns, and the median of the rounds' ratios counts.
slowdown() {
    local run=("$scratch/allocate" "$1") column=2 name
    for _ in {1..15}; do
        echo "$("${run[@]}") $(record_alloc -- "${run[@]}") $(record_alloc --live -- "${run[@]}")"
    done >"$scratch/times"
    for name in "$2" 'the same, with --live'; do
        figure "$name" "$(awk -v at=$column '{ printf "%.1f\n", 100 * ($at / $1 - 1) }' \
            "$scratch/times" | sort -g | sed -n 8p)" % ${3:+at-most "$3"}
        column=3
    done
}

slowdown containers 'slowdown of a program that fills and drops containers' 10
slowdown threads 'slowdown of two threads that do so' 10
slowdown bare 'slowdown of a loop of only malloc and free'

record_alloc -c 16000 -- "$scratch/target" split
figure 'largest error in the bytes of three functions, at -c 16000' "$(awk '
    /small_blocks/ { got[3] += $NF } /middling_blocks/ { got[2] += $NF } /large_blocks/ { got[1] += $NF }
    END {
        for (i = 1; i <= 3; i++) {
            error = (got[i] / (i * 1e6) - 100) ^ 2
            if (error > worst) worst = error
        }
        printf "%.2f", sqrt(worst)
    }' "$scratch/out.folded")" % at-most 5
