# How the work would spread over many cores, as far as a few can tell.
workload tsc.txt tsc.folded tsc.data py.data

figure "serial share of fold tsc.txt" "$(serial_share fold tsc.txt)" % at-most 5
figure "serial share of tsc.txt to SVG" "$(serial_share render tsc.txt)" % at-most 5
figure "serial share of tsc.folded to SVG" "$(serial_share render tsc.folded)" % at-most 5
figure "serial share of tsc.data to SVG" "$(serial_share render tsc.data)" % at-most 15
figure "serial share of py.data to SVG" "$(serial_share render py.data)" % at-most 15

# grown WHAT UNIT WITH_TWO WITH_32
grown() {
    figure "$1, 32 threads over 2 ($4 $2, $3 $2)" "$(awk "BEGIN { print $4 / $3 }")" x at-most 2
}

for input in tsc.txt tsc.folded tsc.data py.data; do
    grown "$input, CPU time" s "$(cpu_seconds render $input --threads 2)" "$(cpu_seconds render $input --threads 32)"
    grown "$input, memory" MB "$(megabytes "flamefold render $input --threads 2")" "$(megabytes "flamefold render $input --threads 32")"
done
