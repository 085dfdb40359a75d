#!/usr/bin/env bash
# The main job on one host: emulated camera ► UDP on loopback ► 2 ranks ► HDF5 ► a picture, and XPCS.
# usage: demo.sh FCCD FOLDER
set -euo pipefail
fccd=$1
folder=$2
# The emulated sample: its field decays at this rate a frame, 480 pixels from the beam.
decay=0.15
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
        "$fccd" emulate --to "$address" --geometry 960x960 --frames "$frames" --fps 100 --scene "$scene" \
            --speckle-decay "$decay" >/dev/null
    fi
    wait "$receiver" || status=$?
    # Status 3: frames were lost, most likely to a small socket buffer. That has been said, with the cure.
    [[ $status == 0 || $status == 3 ]]
}

take dark dark 100 --out "$folder/dark.h5"
take acquire speckle 500 --dark "$folder/dark.h5" --sigma 4 --out "$folder/run.h5"
"$fccd" export "$folder/run.h5" --to png --out "$folder/run.png" --overwrite >/dev/null
echo "== The run is in $folder/run.h5, and its mean image in $folder/run.png"

echo "== fccd xpcs: as if at 8 keV and 4 m, where 480 pixels are 0.014595/A"
"$fccd" xpcs "$folder/run.h5" --beam-x 479.5 --beam-y 479.5 --distance 4 --energy 8 --q-min 0.005 --q-max 0.0145 \
    --rings 8 --two-time 1 --ranks 2 --out "$folder/run_results.hdf" --overwrite | awk -v decay="$decay" '
    { print; value[$1] = $2 }
    END {
        if (!("diffusion_A2_per_s" in value)) exit 1
        printf "== Diffusion coefficient: fitted %.0f +- %.0f A^2/s; the emulator has %.0f A^2/s\n",
            value["diffusion_A2_per_s"], value["diffusion_A2_per_s_error"], decay / value["frame_time_s"] / 0.014595^2
    }'
