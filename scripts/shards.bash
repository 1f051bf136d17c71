#!/usr/bin/env bash
# What sweep-slurm and sweep-ssh share. FOLDER/shard-I.json exists only once shard I is finished,
# so the folder alone says what is left to do.

evictsim=${EVICTSIM:-evictsim}

die() {
    echo "${0##*/}: $2" >&2
    exit "$1"
}

# The words, as any POSIX shell will read them back.
quoted() {
    local word quote="'\\''"
    for word; do printf " '%s'" "${word//\'/$quote}"; done
}

# Sets folder, shards, engine_options and sweep_options from the rest of the words.
read_command_line() {
    local usage="usage: ${0##*/} FOLDER SHARDS [$1 OPTION...] -- SWEEP OPTION..." word
    shift
    [[ $1 == -h || $1 == --help ]] && echo "$usage" && exit
    [[ $2 =~ ^[1-9][0-9]{0,4}$ && $1 != -* ]] || die 2 "$usage"
    folder=$1 shards=$2 engine_options=()
    shift 2
    while [[ $# -gt 0 && $1 != -- ]]; do
        engine_options+=("$1")
        shift
    done
    [[ $# -gt 1 ]] || die 2 "$usage"
    shift
    for word; do
        case ${word%%=*} in
        --json | --out | --shard | --resume) die 2 "leave out ${word%%=*}; the launcher sets it" ;;
        esac
    done
    sweep_options=$(quoted "$@")
    command -v "$evictsim" >/dev/null || die 1 "cannot find $evictsim; set EVICTSIM to its path"
    mkdir -p "$folder"
}

find_missing() {
    local shard
    missing=()
    for ((shard = 1; shard <= shards; shard++)); do
        [[ -e $folder/shard-$shard.json ]] || missing+=("$shard")
    done
}

# Finished shards of another sweep would pass for this one's.
claim_folder() {
    local sweep="$shards shards of$sweep_options" finished=("$folder"/shard-*.json)
    [[ ! -e ${finished[0]} || $(cat "$folder/sweep.txt") == "$sweep" ]] ||
        die 1 "$folder holds another sweep, described in its sweep.txt; name a new folder"
    printf '%s\n' "$sweep" >"$folder/sweep.txt"
    find_missing
    echo "Shards to run: ${#missing[@]} of $shards" >&2
}

# $1 is what follows shard-I in the name of a shard's log.
merge_shards() {
    find_missing
    if [[ ${#missing[@]} -gt 0 ]]; then
        local log=$folder/shard-${missing[0]}$1
        [[ ! -s $log ]] || tail -n 5 "$log" >&2
        die 1 "unfinished shards: ${missing[*]}; the same command runs them again"
    fi
    "$evictsim" merge "$folder"/shard-*.json --out "$folder/report"
}
