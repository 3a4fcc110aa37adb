#!/bin/bash
# Runs for a minute: watch its output grow, or cancel it.
for seconds in $(seq 60 -1 1); do
    echo "$seconds s to go"
    sleep 1
done
