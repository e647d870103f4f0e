#!/bin/sh
# Builds repro.cu, runs each variant in fresh processes, and prints the readings side by side. It needs only nvcc.
#
#   run.sh [--rounds N] [--arch sm_NN] [--build-only] [--tsv]
#
# --tsv prints only lines of variant, reading and value. All that is written goes into repro-out, beside this file.
# NVCC names another compiler, and CUDA_VISIBLE_DEVICES another card.
set -eu

# ---- This case ----

variants='{{variants}}'
rounds='{{rounds}}'
case_folder='{{case_folder}}'
# The table leaves out the timings and the absent errors that no condition reads.
read_by_conditions='{{read_by_conditions}}'

description() {
    cat <<'END'
{{description}}
END
}

conditions() {
    cat <<'END'
{{conditions}}
END
}

# build PROGRAM FLAG...
build_all() {
    build repro-all -arch="$arch" # {{builds}}
}

# resources VARIANT PROGRAM STEP KERNEL
# shellcheck disable=SC1010 # a name may be a word of the shell
all_resources() {
    resources main repro-all step kernel # {{resources}}
}

# start PROGRAM SECONDS AFFINITY [NAME=VALUE...]
# shellcheck disable=SC1003,SC1112,SC2016 # quoted text is meant as it stands
run_variant() {
    start repro-all 60 anywhere # {{starts}}
}

# ---- The same for every case ----

fail() {
    printf 'run.sh: %s\n' "$1" >&2
    exit 2
}

has() { command -v "$1" >/dev/null 2>&1; }

record() { printf '%s\t%s\t%s\n' "$variant" "$1" "$2" >>"$out/raw.tsv"; }

# Builds in the background, unless the same sources were built with the same command for the same cards.
build() {
    program=$out/$1
    shift
    stamp="$build_inputs $*"
    if [ -x "$program" ] && [ "$(cat "$program.stamp" 2>/dev/null)" = "$stamp" ]; then return; fi
    rm -f "$program" "$program.stamp"
    echo "$nvcc $* -o $program repro.cu" >&2
    { "$nvcc" "$@" -o "$program" repro.cu >"$program.log" 2>&1 && printf '%s\n' "$stamp" >"$program.stamp"; } &
    built="$built $program"
    running=$((running + 1))
    if [ $((running % processors)) -eq 0 ]; then wait; fi
}

# Reads ptxas's report. The kernel's name is as NVRTC mangled it, with x and y for 64-bit integers where nvcc has l and m.
# shellcheck disable=SC2317,SC2329 # a case may have no kernel
resources() {
    awk -v variant="$1" -v step="$3" -v kernel="$4" '
        function normalised(name) { gsub(/x/, "l", name); gsub(/y/, "m", name); return name }
        /Function properties for/ { name = $NF }
        /bytes stack frame/ { stack[name] = $1; spill[name] = $5 }
        /Compiling entry function/ { entry = substr($7, 2, length($7) - 2) }
        /Used [0-9]+ registers/ { used[entry] = $5; if (found != kernel && normalised(entry) == normalised(kernel)) found = entry }
        END {
            row = variant "\t" step
            if (found == "") { print row ".registers\tunknown"; exit }
            print row ".registers\t" used[found]
            print row ".local_bytes\t" stack[found] " B"
            print row ".spill_bytes\t" spill[found] " B"
        }' "$out/$2.log" >>"$out/raw.tsv"
}

# Prints the command that keeps a process on the NUMA node near the card or far from it, or fails with the reason.
binding() {
    nodes=/sys/devices/system/node
    set -- "$1" "$nodes"/node[0-9]*
    if [ $# -eq 2 ]; then
        [ "$1" = far ] || return 0
        echo "this machine has one NUMA node" && return 1
    fi
    bus=$("$out/$program" --bus-id | tr 'A-F' 'a-f')
    node=$(cat "/sys/bus/pci/devices/$bus/numa_node" 2>/dev/null) || node=-1
    if [ "$node" -lt 0 ]; then echo "the system does not tell the card's NUMA node" && return 1; fi
    if [ "$1" = far ]; then
        node=$(awk '{ far = 1; for (i = 1; i <= NF; i++) if ($i >= $far) far = i; print far - 1 }' "$nodes/node$node/distance")
    fi
    if has numactl && numactl --cpunodebind="$node" --membind="$node" true 2>/dev/null; then
        echo "numactl --cpunodebind=$node --membind=$node"
    elif has taskset; then
        echo "taskset -c $(cat "$nodes/node$node/cpulist")"
    else
        echo "neither numactl nor taskset is installed" && return 1
    fi
}

# One process, with a JIT cache of its own, in the variant's copy of the case's files.
start() {
    program=$1 seconds=$2 affinity=$3 prefix=
    shift 3
    if [ "$affinity" != anywhere ] && ! prefix=$(binding "$affinity"); then
        if [ "$affinity" != near-if-possible ]; then record ending "not run: $prefix" && return; fi
        prefix=
    fi
    if has timeout; then prefix="timeout -k 5 $seconds $prefix"; fi
    rm -rf "$folder/jit" && mkdir "$folder/jit" && : >"$folder/readings"
    up=$(echo "cases/cases/$case_folder" | sed 's/cases/../g')
    # shellcheck disable=SC2086 # the prefix is several words
    (cd "$folder/files/$case_folder" && exec $prefix env CUDA_CACHE_PATH="$folder/jit" REPRO_TMP="$tmp" "$@" \
        "$up$program" "$variant" "$folder/readings") </dev/null >"$folder/stdout" 2>"$folder/stderr" &
    child=$! status=0
    wait "$child" 2>/dev/null || status=$?
    child=
    awk -v variant="$variant" '{ sub(/ = /, "\t"); print variant "\t" $0 }' "$folder/readings" >>"$out/raw.tsv"
    case $status in
    0) record ending completed ;;
    124) record ending timeout ;;
    2) record ending stopped && exit_code=1 ;;
    *) record ending "crashed ($status)" ;;
    esac
}

# Aggregates the rounds: for timings the median of their medians, and for the rest each value with how often it came.
summarise() {
    LC_ALL=C awk -F '\t' '
        function number(text) { return text == "inf" ? 1e308 : text + 0 }
        function formatted(value) { return value >= 1e307 ? "inf" : sprintf("%.6g", value) }
        { key = $1 "\t" $2; if (!(key in count)) keys[++total] = key; n = ++count[key] }
        $3 ~ /^[^ ]+ (ms|GB\/s) \(.* in [0-9]+\)$/ {
            split($3, word, /[ ()]+/)
            for (i = n; i > 1 && value[key, i - 1] > number(word[1]); i--) value[key, i] = value[key, i - 1]
            value[key, i] = number(word[1]); unit[key] = " " word[2]; samples[key] += word[7]
            if (n == 1 || number(word[3]) < low[key]) low[key] = number(word[3])
            if (n == 1 || number(word[5]) > high[key]) high[key] = number(word[5])
            next
        }
        !times[key, $3]++ { value[key, ++kinds[key]] = $3 }
        END {
            for (k = 1; k <= total; k++) {
                key = keys[k]; n = count[key]; split(key, part, "\t")
                if (key in unit) {
                    print key "\t" formatted(value[key, int((n + 1) / 2)] / 2 + value[key, int(n / 2) + 1] / 2) unit[key]
                    print part[1] "\tmin(" part[2] ")\t" formatted(low[key]) unit[key]
                    print part[1] "\tmax(" part[2] ")\t" formatted(high[key]) unit[key]
                    print part[1] "\tcount(" part[2] ")\t" samples[key]
                    continue
                }
                text = ""
                for (i = 1; i <= kinds[key]; i++) text = text "; " value[key, i] " (" times[key, value[key, i]] " of " n ")"
                print key "\t" (kinds[key] == 1 ? value[key, 1] : substr(text, 3))
            }
        }' "$out/raw.tsv"
}

# One column for each variant. A row that is too wide gets a line for each instead.
table() {
    awk -F '\t' -v variants="$variants" -v wanted=" $read_by_conditions " '
        function padded(text, width) { while (length(text) < width + 2) text = text " "; return text }
        function line(row,    c, text) {
            text = padded(row, first)
            for (c = 1; c <= columns; c++) text = text padded((name[c], row) in cell ? cell[name[c], row] : "-", width[name[c]])
            sub(/ +$/, "", text); print text
        }
        BEGIN { columns = split(variants, name, " "); for (c in name) width[name[c]] = length(cell[name[c], ""] = name[c]) }
        { reading = $2; gsub(/^[a-z]+\(|\)$/, "", reading) }
        reading ~ /\.(wall|time|rate)$/ || $2 ~ /\.error$/ && $3 == "none" { if (!index(wanted, " " reading " ")) next }
        $2 ~ /^count\(/ { if ($3 == 1) single[$1, reading] = 1 }
        {
            if (!($2 in base)) rows[++total] = $2
            base[$2] = reading; cell[$1, $2] = $3
            if (!($2 in common)) common[$2] = $3; else if (common[$2] != $3) differs[$2] = 1
            filled[$2]++
            if (length($2) > first) first = length($2)
            if (length($3) > 32) wide[$2] = 1; else if (length($3) > width[$1]) width[$1] = length($3)
        }
        END {
            line("")
            for (r = 1; r <= total; r++) {
                row = rows[r]; has_range = row == base[row]
                for (c in name) if ((name[c], row) in cell && !((name[c], base[row]) in single)) has_range = 1
                if (!has_range) continue
                if (!(row in wide)) { line(row); continue }
                if (filled[row] == columns && !(row in differs)) { print padded(row, first) common[row]; continue }
                print row
                for (c = 1; c <= columns; c++) if ((name[c], row) in cell) print padded("  " name[c], first) cell[name[c], row]
            }
        }' "$out/readings.tsv"
}

# What kernels and programs printed in the last round, up to the end of its first pass.
outputs() {
    for variant in $variants; do
        for stream in stdout stderr; do
            [ -s "$out/$variant/$stream" ] || continue
            printf '\n%s.%s, of which all is in %s:\n' "$variant" "$stream" "$out/$variant/$stream"
            awk '/^-- end of the first pass --$/ { exit } NR > 40 { print "  ..."; exit } { print "  " $0 }' "$out/$variant/$stream"
        done
    done
}

arch=native mode=table
while [ $# -gt 0 ]; do
    case $1 in
    --rounds) rounds=${2-} && shift ;;
    --arch) arch=${2-} && shift ;;
    --build-only) mode=build ;;
    --tsv) mode=tsv ;;
    *) fail "usage: run.sh [--rounds N] [--arch sm_NN] [--build-only] [--tsv]" ;;
    esac
    [ $# -eq 0 ] || shift
done
case $rounds in '' | 0* | *[!0-9]*) fail "--rounds takes a number from 1" ;; esac
case $arch in '' | *[!a-z0-9_]*) fail "--arch takes an architecture such as sm_90" ;; esac

nvcc=${NVCC:-nvcc}
if [ -z "${NVCC-}" ] && ! has nvcc; then nvcc=/usr/local/cuda/bin/nvcc; fi
has "$nvcc" || fail "nvcc was not found: put the CUDA toolkit's bin folder on PATH, or set NVCC"
case $nvcc in /*) ;; */*) nvcc=$PWD/$nvcc ;; esac
CDPATH='' cd -- "$(dirname -- "$0")"
out=repro-out
mkdir -p "$out"

compiler=$("$nvcc" --version | sed -n 's/.*release/nvcc/p')
cards=$(nvidia-smi --format=csv --query-gpu=name,driver_version,pcie.link.gen.max,pcie.link.width.max 2>/dev/null) ||
    cards="nvidia-smi is missing or finds no card, so its facts are left out."
sources=$(cksum repro.cu && if [ -d files ]; then find files -type f -exec cksum {} + | sort; fi)
build_inputs=$(printf '%s\n' "$compiler" "$cards" "${CUDA_VISIBLE_DEVICES-}" "$sources" | cksum)
processors=$(getconf _NPROCESSORS_ONLN 2>/dev/null) || processors=2
built='' running=0
build_all
wait
for program in $built; do
    [ -f "$program.stamp" ] || { cat "$program.log" >&2 && fail "$program did not build"; }
done
[ "$mode" != build ] || exit 0

child='' exit_code=0
trap '[ -z "$child" ] || kill "$child"; exit 130' INT TERM HUP
: >"$out/raw.tsv"
for variant in $variants; do
    rm -rf "${out:?}/$variant" && mkdir -p "$out/$variant/tmp" "$out/$variant/files/$case_folder"
    if [ -d files ]; then cp -R files "$out/$variant"; fi
done
# The order alternates, so that a drift of the machine favours no variant.
order=$variants round=0
while [ $((round += 1)) -le "$rounds" ]; do
    reversed=
    for variant in $order; do
        folder=$PWD/$out/$variant reversed="$variant $reversed"
        tmp=$folder/tmp
        run_variant
    done
    order=$reversed
done
all_resources
summarise >"$out/readings.tsv"

if [ "$mode" = tsv ]; then
    cat "$out/readings.tsv"
else
    {
        description
        printf '\n%s, %s\n%s\n\nReadings over %s round(s); a timing is a median:\n\n' "$(uname -sr)" "$compiler" "$cards" "$rounds"
        table
        outputs
        echo
        conditions
    } | LC_ALL=C tr -d '\000-\010\013-\037\177'
fi
exit "$exit_code"
