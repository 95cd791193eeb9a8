#!/bin/sh
# Stands in for FlameGraph's @NAME@. It also works after `perl`, which runs what line 1 names.
here=$(dirname -- "$(readlink -f -- "$0")")
case $here in
*/share/flamefold/compat) program=$here/../../../bin/flamefold ;;
*/compat) program=$here/../flamefold ;;
*) program= ;;
esac
[ -f "$program" ] || program=$(command -v flamefold) || {
    echo "@NAME@: flamefold is neither installed with this script nor on PATH" >&2
    exit 127
}
exec "$program" compat @NAME@ "$@"
