# usage: awk -f mk/bundle.awk ENTRY
# Joins a JavaScript module and all that it imports into one script, in the order in which a browser
# would run them. Imports, "export", indentation and whole-line comments are dropped, so a style sheet
# can be shrunk this way too. The modules share one scope: a top-level name used twice is an error.

function fail(message) {
    print message > "/dev/stderr"
    exit 1
}

# The path of `target`, which is relative to the file `importer`.
function resolve(importer, target,    path) {
    path = importer
    sub(/[^\/]*$/, "", path)
    sub(/^\.\//, "", target)
    while (sub(/^\.\.\//, "", target))
        sub(/[^\/]*\/$/, "", path)
    return path target
}

function declare(path, line,    name) {
    name = line
    if (!sub(/^(export )?(async )?(function\*?|class|const|let) /, "", name))
        return
    sub(/[^A-Za-z0-9_$].*/, "", name)
    if (name != "" && name in declared_in)
        fail(path ": " name " is also declared in " declared_in[name] "; rename one of them")
    declared_in[name] = path
}

function bundle(path,    line, status, text, quoted, in_import, in_comment) {
    if (path in visited)
        return
    visited[path] = 1
    while ((status = (getline line < path)) > 0) {
        if (in_import || line ~ /^import /) {
            in_import = line !~ /;$/
            if (split(line, quoted, "\"") == 3)
                bundle(resolve(path, quoted[2]))
            continue
        }
        declare(path, line)
        sub(/^export /, "", line)
        sub(/^ +/, "", line)
        if (in_comment || (line ~ /^\/\*/ && line !~ /\*\/./))
            in_comment = line !~ /\*\/$/
        else if (line != "" && line !~ /^\/\//)
            text = text line "\n"
    }
    if (status < 0)
        fail(path ": cannot be read")
    close(path)
    printf "%s", text
}

BEGIN { bundle(ARGV[1]) }
