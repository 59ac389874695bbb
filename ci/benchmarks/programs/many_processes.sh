#!/usr/bin/env bash
# Make, summarise and compress small text files with thousands of short processes.
set -euo pipefail
export LC_ALL=C
scale=${1:-1}

for ((part = 1; part <= 400 * scale; part++)); do
  seq "$part" "$((part + 300))" | awk '{ print "user" $1 % 17 "," $1 * 7 % 101 }' >part.csv
  busiest=$(cut -d, -f1 part.csv | sort | uniq -c | sort -n | tail -n 1)
  checksum=$(gzip -nc part.csv | cksum)
  rm part.csv
  echo "part $part busiest $busiest checksum $checksum"
done >summary.txt
wc -l summary.txt
