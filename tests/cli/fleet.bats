#!/usr/bin/env bats
# Recording over ssh and sending to Pyroscope, against servers on loopback.
# bats file_tags=full
load helpers

teardown() {
    [[ -z ${server:-} ]] || kill "$server"
}

free_port() {
    python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

# wait_for FILE TEXT
wait_for() {
    for _ in {1..300}; do
        ! grep -qs "$2" "$1" || return 0
        sleep 0.1
    done
    cat "$1"
    return 1
}

start_sshd() {
    /usr/bin/python3 -c 'import asyncssh' 2>/dev/null || skip "python3-asyncssh is not installed"
    ssh-keygen -q -t ed25519 -N '' -f host_key
    ssh-keygen -q -t ed25519 -N '' -f key
    PATH=$FF_BUILD:/usr/bin:/bin /usr/bin/python3 "$ROOT/tests/programs/ssh_server.py" host_key key.pub \
        "$(id -un)" >sshd.log 2>&1 3>&- &
    server=$!
    wait_for sshd.log listening
    port=$(sed -n 's/^listening //p' sshd.log)
    cat >ssh_config <<END
Host stranger
    User no-such-user
Host *
    HostName 127.0.0.1
    Port $port
    IdentityFile $PWD/key
    BatchMode yes
    StrictHostKeyChecking no
    UserKnownHostsFile /dev/null
    LogLevel ERROR
END
}

@test "hosts are recorded over ssh and merged with their labels, and those that fail are named" {
    need parallel ssh python3
    start_sshd
    printf '# the web tier\r\nweb1\r\n\r\nweb2 stranger\r\n' >hosts
    SSH="ssh -F $PWD/ssh_config" run -1 --separate-stderr "$ROOT/packaging/fleet/record-hosts" hosts \
        "-F 499 -- awk 'BEGIN { print \"noise\"; while (i++ < 5000000) sum += i }'" -o fleet.pb.gz
    said "stranger failed: no-such-user@127.0.0.1: Permission denied"
    said "2 of 3 hosts recorded"
    same "$(flamefold fold fleet.pb.gz --group-by host --max-depth 1 | cut -d' ' -f1)" $'web1\nweb2'
    contains "$(flamefold fold fleet.pb.gz --label host=web2)" "awk;"
}

@test "an idle host has not failed, and its warning is passed on" {
    need parallel
    printf '#!/bin/sh\nexec sh\n' >local-ssh
    chmod +x local-ssh
    echo idle >hosts
    SSH=$PWD/local-ssh run -0 --separate-stderr "$ROOT/packaging/fleet/record-hosts" hosts '-F 1 -- true'
    said "idle: no samples"
    said "1 of 1 hosts recorded"
}

@test "each chunk reaches Pyroscope's ingest API with its time, host and profile" {
    need curl python3
    mkdir received
    python3 "$ROOT/tests/programs/pyroscope_mock.py" received >port 3>&- &
    server=$!
    wait_for port '[0-9]'
    before=$(date +%s)
    flamefold record -e page-faults,cpu -F 199 --loop 500ms -d 1200ms -o chunks/ \
        --exec "$ROOT/packaging/fleet/send-to-pyroscope http://127.0.0.1:$(cat port) shop/cart -H 'X-Scope-OrgID: team'" \
        -- timeout 1.5 awk 'BEGIN { while (1) sum++ }' || [[ $? == 124 ]]
    for event in page-faults cpu; do
        same "$(flamefold merge --event $event received/*.pb.gz)" "$(flamefold merge --event $event chunks/*.pb.gz)"
    done
    read -r name from until tenant <received/0.txt
    same "$name $tenant" "shop/cart{host=$(uname -n)} team"
    between "$from" "$before" "$until"
    between "$until" $((from + 1)) $(($(date +%s) + 1))
}

@test "a host without flamefold is sent the static file, and keeps nothing of it" {
    need parallel
    [[ -e $FF_BUILD/flamefold-static ]] || skip "flamefold-static was not built"
    mkdir remote tools
    for tool in base64 cat chmod mktemp rm uname awk; do ln -s "$(command -v $tool)" tools; done
    printf '#!/bin/sh\nPATH=%q TMPDIR=%q exec /bin/sh\n' "$PWD/tools" "$PWD/remote" >bare-ssh
    chmod +x bare-ssh
    echo bare >hosts
    local script=$ROOT/packaging/fleet/record-hosts
    export SSH=$PWD/bare-ssh
    run -1 --separate-stderr "$script" hosts '-- awk'
    said "bare failed: it has no flamefold on its PATH, and SEND names no file for $(uname -m)"
    SEND=hosts run -2 --separate-stderr "$script" hosts '-- awk'
    said "hosts is not a program"

    export SEND=$DATA/aarch64/app/ledger:$FF_BUILD/flamefold-static
    run -0 --separate-stderr "$script" hosts "-F 499 -- awk 'BEGIN { while (i++ < 3000000) sum += i }'" --group-by host
    contains "$output" "bare;awk;"
    same "$(ls -A remote)" ""
    run -1 --separate-stderr "$script" hosts '--no-such-option'
    same "$(ls -A remote)" ""
}
