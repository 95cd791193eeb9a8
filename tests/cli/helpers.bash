# Loaded by every command-line test. Tests start in an empty directory, with the flamefold under
# test first on PATH. A file that defines its own setup() calls common_setup from it.
bats_require_minimum_version 1.5.0

ROOT=$(realpath "${BASH_SOURCE[0]%/*}/../..")
DATA=$ROOT/tests/data
FF_BUILD=${FF_BUILD:-$ROOT/build}
PATH=$FF_BUILD:$PATH
export ROOT DATA FF_BUILD PATH

common_setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

setup() {
    common_setup
}

# need PROGRAM...: skips the test, out loud, where one is missing. Under make test-all, it
# fails if that is a program which should have been installed.
need() {
    local program
    for program; do
        ! command -v "$program" >/dev/null || continue
        if [[ -n ${FF_ALL_TOOLS-} ]] && "$ROOT/packaging/packages" provides "$program"; then
            echo "$program should have been installed"
            return 1
        fi
        skip "$program is not installed"
    done
}

# same ACTUAL EXPECTED
same() {
    [[ $1 == "$2" ]] || {
        diff -u --label expected --label actual <(printf '%s\n' "$2") <(printf '%s\n' "$1")
        return 1
    }
}

# contains TEXT PART, and its opposite
contains() {
    [[ $1 == *"$2"* ]] || {
        printf 'expected to find: %s\nin: %s\n' "$2" "${1:0:2000}"
        return 1
    }
}

lacks() {
    [[ $1 != *"$2"* ]] || {
        printf 'expected not to find: %s\nin: %s\n' "$2" "${1:0:2000}"
        return 1
    }
}

# said TEXT: the last `run --separate-stderr` printed this on standard error.
said() {
    contains "${stderr-}" "$1"
}

# between NUMBER LOW HIGH
between() {
    awk -v n="$1" -v low="$2" -v high="$3" 'BEGIN { exit !(n != "" && n >= low && n <= high) }' || {
        echo "expected $1 to lie between $2 and $3"
        return 1
    }
}

# weight [REGEX] < FOLDED: the summed weight of the lines that match.
weight() {
    PATTERN=${1:-} awk '$0 ~ ENVIRON["PATTERN"] { sum += $NF } END { printf "%.0f\n", sum }'
}

# share REGEX < FOLDED: the same as a percentage of all weight.
share() {
    PATTERN=$1 awk '{ all += $NF } $0 ~ ENVIRON["PATTERN"] { sum += $NF }
        END { printf "%.2f\n", all ? 100 * sum / all : 0 }'
}
