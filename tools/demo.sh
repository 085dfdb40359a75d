#!/usr/bin/env bash
# The main job on one host: emulated camera ► UDP on loopback ► 2 ranks ► HDF5 ► a picture.
# usage: demo.sh FCCD FOLDER
set -euo pipefail
fccd=$1
folder=$2
mkdir -p "$folder"
trap 'kill $(jobs -p) 2>/dev/null || true' EXIT

# Starts a receiving command, waits until it listens, and plays the camera to it.
take() {
    local command=$1 scene=$2 frames=$3 log=$folder/$1.log address= status=0
    shift 3
    echo "== fccd $command: $frames frames of the scene '$scene' at 100 frames/s"
    : >"$log"
    "$fccd" "$command" --listen 127.0.0.1:0 --geometry 960x960 --frames "$frames" --ranks 2 --overwrite "$@" \
        2> >(tee -a "$log" >&2) &
    local receiver=$!
    while [[ -z $address ]] && kill -0 "$receiver" 2>/dev/null; do
        sleep 0.1
        address=$(awk '/^listening/ { print $3 }' "$log")
    done
    if [[ -n $address ]]; then
        "$fccd" emulate --to "$address" --geometry 960x960 --frames "$frames" --fps 100 --scene "$scene" >/dev/null
    fi
    wait "$receiver" || status=$?
    # Status 3: frames were lost, most likely to a small socket buffer. That has been said, with the cure.
    [[ $status == 0 || $status == 3 ]]
}

take dark dark 100 --out "$folder/dark.h5"
take acquire speckle 500 --dark "$folder/dark.h5" --sigma 4 --out "$folder/run.h5"
"$fccd" export "$folder/run.h5" --to png --out "$folder/run.png" --overwrite >/dev/null
echo "== The run is in $folder/run.h5, and its mean image in $folder/run.png"
