#!/usr/bin/env bash
# Set-up on a machine without a package manager, against a loopback server and a stand-in micromamba.
# shellcheck source=ci/tests/common
source "$(dirname "$0")/common"

python=$build/tools/bin/python
[[ -x $python ]] || python=$(command -v python3) || skip "no Python to serve files with"
mkdir bin served
for tool in bash awk cat chmod curl cut dirname flock grep mkdir mv readlink rm sha256sum sort tail touch uname xargs; do
  ln -s "$(command -v $tool)" bin/ || skip "no $tool"
done
cat >served/micromamba <<EOF
#!/usr/bin/env bash
echo "\$*" >>"$work/calls"
mkdir "\$4" && test ! -e "$work/interrupt"
EOF
"$python" -u -m http.server --bind 127.0.0.1 --directory served 0 >server.log 2>&1 &
until port=$(grep -oP 'port \K\d+' server.log); do kill -0 $! && sleep 0.1; done

with_stand_in() { env -i PATH="$work/bin" HOME="$work/home" MEMSLOPE_MICROMAMBA_URL="http://127.0.0.1:$port/micromamba" "$@"; }
setup() { with_stand_in "$@" "$root/ci/setup"; }
checksum=MEMSLOPE_MICROMAMBA_SHA256=$(sha256sum <served/micromamba | cut -d' ' -f1)

expect 3 "does not have the pinned checksum" setup
[[ ! -e calls ]] || fail "a download with the wrong checksum was run"
expect 3 "Install micromamba, mamba or conda" setup MEMSLOPE_MICROMAMBA_URL="http://127.0.0.1:$port/missing"

touch interrupt
expect 3 "could not create" setup "$checksum"
rm interrupt
expect 0 "$work/home/.cache/memslope/default-" setup "$checksum"
expect 0 "default-" setup "$checksum"
[[ $(grep -c 'libtorch=2.14.1' calls) == 2 ]] || fail "it should have been repaired once and then left alone"

# The commands that run no case ask for no libtorch. The stand-in leaves no compiler, so each ends there.
mkdir clone
cp -r "$root"/{ci,memslope} clone
for command in watch fit; do
  rm -rf calls home/.cache/memslope/watch-*
  expect 3 "creating the watch environment" with_stand_in "$checksum" clone/memslope $command
  if ! grep -q jemalloc calls || grep libtorch calls; then fail "$command would download libtorch, or no allocator"; fi
done
expect 2 "valid: default cuda" env MEMSLOPE_ENV=nope "$root/memslope" list
