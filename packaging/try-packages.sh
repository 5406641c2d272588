#!/bin/sh
# try-packages.sh BUILDS: installs the tools in each way that we ship them, outside the checkout, and tries them.
# BUILDS is cargo's target folder, after `make dist`. Runs in the root of the checkout, as any user.
set -eu
checkout=$PWD
dist=$(cd "$1/dist" && pwd)
# Kept between runs, and apart from the builds that `make install` takes its binaries from.
builds=${dist%/*}/dist-test
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

try() {
    sh "$checkout/packaging/try-tools.sh" "$1/bin" "${2:-$1/share/doc/accelutils/examples}"
}

(cd "$dist" && sha256sum --check SHA256SUMS)
cd "$work"

mkdir tarball
tar -xzf "$dist"/*.tar.gz -C tarball --strip-components=1
try tarball

# A database of its own, so that the host's packages are left alone.
mkdir -p deb/var/lib/dpkg
private_dpkg() {
    PATH="$PATH:/usr/sbin:/sbin" dpkg --root="$work/deb" --force-not-root --log=/dev/null "$@"
}
private_dpkg --install "$dist"/*.deb
try deb/usr
private_dpkg --remove accelutils
[ ! -e deb/usr ] || { echo "dpkg --remove left files behind" >&2; exit 1; }
if command -v lintian > /dev/null; then
    lintian --fail-on error,warning "$dist"/*.deb
fi

# Keep only the dependencies. Cargo would take our last build for that of any later crate or commit.
for profile in dev release; do
    (cd "$checkout" && $CARGO clean --package accelutils --profile $profile --target-dir "$builds")
done

mkdir source
tar -xzf "$dist"/*.crate -C source --strip-components=1
$CARGO install --locked --debug --path source --root crate --target-dir "$builds"
try crate source/examples

# This is the last commit, without changes that are not committed.
$CARGO install --locked --git "file://$checkout" --rev "$(git -C "$checkout" rev-parse HEAD)" \
    --root git --target-dir "$builds"
try git "$checkout/examples"
