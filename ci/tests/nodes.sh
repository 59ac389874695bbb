#!/usr/bin/env bash
# A real torchrun job of two nodes, each in a network namespace of its own, gives one report.
# shellcheck source=ci/tests/common
source "$(dirname "$0")/common"

python=$build/tools/bin/python
[[ -x $python ]] || skip "no Python with torch: run ci/test"
# The test starts itself again in the namespace of node 0, so that it changes nothing in the machine's network.
if [[ ${2:-} != inside ]]; then
  unshare --map-root-user --net ip link add name near type veth peer name far 2>/dev/null ||
    skip "no network namespace with a veth pair can be made here"
  unshare --map-root-user --net "$0" "$build" inside
  exit
fi

unshare --net sleep 900 &
far=$!
until [[ $(readlink "/proc/$far/ns/net") != "$(readlink /proc/self/ns/net)" ]]; do sleep 0.01; done
on_far() { nsenter --target "$far" --net "$@"; }
ip link add name wire type veth peer name wire netns "$far"
connect="ip link set lo up && ip link set wire up && ip address add dev wire"
sh -c "$connect 10.77.0.1/24"
on_far sh -c "$connect 10.77.0.2/24"

export GLOO_SOCKET_IFNAME=wire OMP_NUM_THREADS=1
memslope=$build/bin/memslope
script=$root/harness/testing/programs/distributed_training.py
watch=("$memslope" watch --explain --pass-status --timeout 300 --out shared --
  "$python" -m torch.distributed.run --nnodes 2 --nproc-per-node 2 --master-addr 10.77.0.1)
on_far "${watch[@]}" --node-rank 1 "$script" 1 2 >far.log 2>&1 &
"${watch[@]}" --node-rank 0 "$script" 1 2 >near.log 2>&1 || fail "node 0 failed: $(cat near.log)"
wait $! || fail "node 1 failed: $(cat far.log)"

"$memslope" report shared | tee report
for words in "Of 2 nodes: 2 growing." "Seen in   ranks 1-2, on nodes 0-1" "Held by   outputs" "distributed_training.py:"; do
  grep -qF "$words" report || fail "the report lacks '$words'"
done
expect 1 "Seen in   ranks 1-2, on nodes 0-1" "$memslope" merge shared/node-* --out joined
rm -r shared/node-1
expect 1 "lacks node 1" "$memslope" merge shared --out joined
