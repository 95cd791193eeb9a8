#!/usr/bin/env bats
# Text in which one thing looks like another.
load ../helpers

# folds TEXT EXPECTED [OPTION...]: both with backslash escapes; nothing may be skipped.
folds() {
    same "$(printf '%b' "$1" | flamefold fold --strict "${@:3}")" "$(printf '%b' "$2")"
}

# tidies SYMBOL NAME
tidies() {
    same "$(printf 'p 1 1.0: 1 c:\n\t1 %s+0x1 (/x)\n' "$1" | flamefold fold)" "p;$2 1"
}

FRAME='\t          401130 f\n'

@test "perf: a process name that looks like a field is still a name" {
    local name expected fields text
    for name in 'x 1.5: y' 'w [001]' '#hash' 'cycles:' '@[x]: 1'; do
        expected=$(printf '%s;f 1\napp;f 3\n' "${name// /_}" | LC_ALL=C sort)
        for fields in '' ' 23843' ' 23843 cpu-clock:' '  5375.555467:' ' 23843  5375.555467: cycles:'; do
            echo "$name|$fields"
            text="app$fields \n$FRAME\n"
            folds "$text$name$fields \n$FRAME\n$text$text" "$expected"
        done
    done
}

@test "perf: a sample whose header is an empty name does not join the one before" {
    folds "app \n$FRAME\n \n$FRAME\n" '[unknown];f 1\napp;f 1'
}

@test "perf: fields after the frame of a sample with no call graph are not its name" {
    local later
    for later in ' ilen: 2 insn: 0f 05' ' ABI:2    AX:0x1    BX:0x2' '        1f2e3d4c' ' 0x1/0x2/P/-/-/0'; do
        folds "  app 1 1.000000: 5 cycles:      55d000001130 f+0x1 (/a)$later\n" 'app;f 5'
    done
    folds '  app 1 1.000000: 5 cycles:      55d000001130 f ilen: 0\n' 'app;f 5'
}

@test "perf: tracepoint arguments and comments are not a time or a frame" {
    folds "a 12 [001] sched:note: at 5.000100: x\n$FRAME\na 12 [001] sched:note: y\n$FRAME" 'a;f 2'
    folds '  a 12 [001] 5.000100: sdt:abc: 12 x (y)\n' 'a 1'
    folds "# cmdline : /usr/bin/perf record -- log 1.0: x\na 12 5.000100: cycles:\n$FRAME" 'a;f 1'
}

@test "perf: a native function of a Java process keeps its L" {
    folds 'java 1 1.0: c:\n\t1 Link<a/b> (/libjvm.so)\n\t2 La/B;::c (/tmp/perf-1.map)\n' 'java;a/B:::c;Link<a/b> 1'
}

@test "perf: source rows and source code are not frames" {
    folds "app 1 1.0: 1 c:\n$FRAME  a b.c:12 (discriminator 3)\n$FRAME  bad file.c:?\n\n|6     int x;\n" 'app;f;f 1'
    folds "app 23843 cycles:\n$FRAME  a.c:1\n$FRAME  a.c:2\n$FRAME" 'app;f;f;f 1'
}

@test "perf: argument lists go whatever follows them, and paths stay" {
    tidies 'f(int).cold' f
    tidies 'A::f(int) requires C<T>' A::f
    tidies 'void [App] A.B::Run(int32)[QuickJitted]' 'void [App] A.B::Run'
    tidies 'JS:*f /srv/copy(1)' 'JS:*f /srv/copy(1)'
    tidies 'A::operator/(A)' 'A::operator/'
}

@test "folded: names that all end in a number are not a diff" {
    folds 'main;worker 1 30\nmain;worker 2 20\n' 'main;worker 1 30\nmain;worker 2 20'
    folds 'lane 7 30\nlane 7 5\n' 'lane 7 35'
    folds 'lane 7;job 1 30\nlane 7 5\n' 'lane 7 35' --max-depth 1
    folds 'a;b 1 2\na;b 3 4\n' 'a;b 4 6' --from diff
}

@test "folded: comments that end in a number are not counted" {
    folds '#samples: 100\n  # rate 4\na 1\n\xef\xbb\xbf# host 6\n#own;x 2\n' '#own;x 2\na 1'
    run -0 --separate-stderr flamefold fold <<<$'#rate 250\na;b 3'
    same "$output" 'a;b 3'
    said 'taken for a comment'
}

@test "dtrace: messages and banners are neither folded text nor keys" {
    local stack='              a`b+0x1\n                2\n'
    folds "dtrace: 12 drops on CPU 0\n\n$stack" 'a`b 2'
    folds "Sampling... Hit Ctrl-C to end.\n$stack" 'a`b 2'
}

@test "dtrace: only a Java class loses its L, and a compiled method its signature" {
    folds '              a`List<[u8; 4]>::f+0x1\n              Loop.run(I)V*\n                2\n' \
        'Loop.run;a`List<[u8: 4]>::f 2'
}

@test "bpftrace: an entry may be indented, or close on its last frame" {
    folds '  @[\n      a+1\n      b+1\n  ]: 3\n@[\n    a+1\n    b+2]: 5\n' 'b;a 8'
}

@test "gdb: unreadable arguments are not a name, and 'up' is not a backtrace" {
    folds '#0  g (<error reading variable: x>) at a.c:1\n#1  0x1 in main () at a.c:2\n(gdb) up\n#1  0x1 in main () at a.c:2\n2\t  g();\n' \
        'main;g 1'
}

@test "jstack: dumps with no state line, of jstack -F and of Thread.dump_to_file" {
    folds '"m" prio=1 runnable\n\tat a.B.c(B.java:1)\n"w" prio=1 waiting on condition\n\tat a.B.d(B.java:1)\n' 'm;a.B.c 1'
    folds 'Thread 12: (state = IN_JAVA)\n - a.B.c(int) @bci=1, line=3 (Compiled frame)\n\nThread 13: (state = BLOCKED)\n - a.B.d() @bci=1 (Interpreted frame)\n' \
        'a.B.c 1'
    folds '123\n\n#1 "main"\n      java.base/java.io.In.read0(Native Method)\n      a.B.main(B.java:3)\n' \
        'main;a.B.main;java.io.In.read0 1'
}

@test "a name that --replace empties stays a frame" {
    folds 'main;0x1f 3\n' 'main;[unnamed] 3' --replace '0x\w+='
}

@test "a pattern written for a whole stack is explained" {
    run -0 --separate-stderr flamefold filter -I 'main;a' <<<'main;a 1'
    said 'against each frame'
}
