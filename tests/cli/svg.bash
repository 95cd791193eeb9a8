# For tests that draw an SVG and look into it with xmllint.

# draw ARGUMENT...: into out.svg, which must be well-formed.
draw() {
    flamefold render "$@" -o out.svg
    xmllint --noout out.svg
}

value() {
    xmllint --xpath "string($1)" out.svg
}

# of NAME PATH: a value under the first box of that name.
of() {
    value "//*[@data-d][starts-with(*[1], '$1 (')]/$2"
}

fill() {
    of "$1" '*[2]/@fill'
}
